"""The papers' models on a user's own text: what `rl.order`, `rl.check`, `rl.score` and the commands do."""
