# The names that `__init__.py` loads on first use.
from .causal import CausalScorer as CausalScorer
from .causal_words import CausalWordLM as CausalWordLM
from .incremental import IncrementalLM as IncrementalLM
from .incremental import sentence_scores as sentence_scores
from .lstm import LstmLM as LstmLM
from .masked import MaskedScorer as MaskedScorer
from .ngram import NgramLM as NgramLM
from .vocabulary import Vocabulary as Vocabulary
