"""The beam search of `words/search.py`, made fast: compiled for n-gram models, and batched for LSTMs."""
