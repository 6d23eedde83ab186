# For editors and type checkers: the names that `__init__.py` loads on first use.
from reorderlib.lm.causal import CausalScorer as CausalScorer
from reorderlib.lm.causal_words import CausalWordLM as CausalWordLM
from reorderlib.lm.incremental import IncrementalLM as IncrementalLM
from reorderlib.lm.incremental import sentence_scores as sentence_scores
from reorderlib.lm.lstm import LstmLM as LstmLM
from reorderlib.lm.masked import MaskedScorer as MaskedScorer
from reorderlib.lm.ngram import NgramLM as NgramLM
from reorderlib.lm.vocabulary import Vocabulary as Vocabulary
