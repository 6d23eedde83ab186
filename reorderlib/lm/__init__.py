"""Language models: as scorers of whole documents, and word by word for search.

Names load on first use, so that the n-gram model needs no torch.
"""

from reorderlib import lazy

_HOMES = {
    "CausalScorer": "causal",
    "MaskedScorer": "masked",
    "IncrementalLM": "incremental",
    "sentence_scores": "incremental",
    "NgramLM": "ngram",
    "LstmLM": "lstm",
    "Vocabulary": "vocabulary",
    "CausalWordLM": "causal_words",
}
__getattr__, __dir__ = lazy.exports(__name__, _HOMES)
