# The names that `__init__.py` loads on first use.
from .bag_bart import BagBart as BagBart
from .chunker import Chunker as Chunker
from .defaults import BEAM_SIZES as BEAM_SIZES
from .evaluation import bleu as bleu
from .evaluation import bleu_by as bleu_by
from .evaluation import bleu_difference as bleu_difference
from .evaluation import evaluate as evaluate
from .ordering import order_words as order_words
from .search import Hypothesis as Hypothesis
from .search import beams as beams
from .search import exhaustive as exhaustive
from .syntactic import SyntacticLinearizer as SyntacticLinearizer
from .tasks import Task as Task
