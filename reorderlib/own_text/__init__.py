"""The papers' models on a user's own text: what `rl.order`, `rl.check` and `rl.score` do, and the commands with them."""
