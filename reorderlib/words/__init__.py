"""Word ordering without syntax (Schmaltz, Rush and Shieber, EMNLP 2016).

Start reading at `search.py`. `compiled.py` is the same search made fast, and `syntactic.py` its opponent.
"""

from reorderlib.words.evaluation import bleu, bleu_difference, evaluate
from reorderlib.words.ordering import order_words
from reorderlib.words.search import Hypothesis, beams, exhaustive
from reorderlib.words.syntactic import SyntacticLinearizer
from reorderlib.words.tasks import Task

__all__ = [
    "Hypothesis",
    "SyntacticLinearizer",
    "Task",
    "beams",
    "bleu",
    "bleu_difference",
    "evaluate",
    "exhaustive",
    "order_words",
]
