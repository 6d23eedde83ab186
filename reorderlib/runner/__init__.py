"""Runs the notebooks for `reorderlib run`: `plan` chooses them, `preflight` checks them and `run` executes them."""
