"""Word ordering without syntax (Schmaltz, Rush and Shieber, EMNLP 2016).

Start reading at `search.py`. `compiled.py` and `batched.py` are the same search made fast, for n-gram models
and for LSTMs. `syntactic.py` is its opponent, and `bag_bart.py` later work.
"""

from typing import TYPE_CHECKING

from reorderlib import lazy
from reorderlib.words.chunker import Chunker
from reorderlib.words.evaluation import bleu, bleu_by, bleu_difference, evaluate
from reorderlib.words.ordering import order_words
from reorderlib.words.search import Hypothesis, beams, exhaustive
from reorderlib.words.syntactic import SyntacticLinearizer
from reorderlib.words.tasks import Task

if TYPE_CHECKING:
    from reorderlib.words.bag_bart import BagBart

__all__ = [
    "BagBart",
    "Chunker",
    "Hypothesis",
    "SyntacticLinearizer",
    "Task",
    "beams",
    "bleu",
    "bleu_by",
    "bleu_difference",
    "evaluate",
    "exhaustive",
    "order_words",
]
__getattr__, _ = lazy.exports(__name__, {"BagBart": "bag_bart"})  # it loads torch


def __dir__() -> list[str]:
    return __all__
