"""Sentence ordering with Re-BART (Basu Roy Chowdhury, Brahman and Chaturvedi, EMNLP 2021).

Start reading at `rebart.py`.
"""

from reorderlib.sentences.baselines import input_order, random_order
from reorderlib.sentences.evaluation import Orderer, evaluate, invalid_rate
from reorderlib.sentences.inspection import cross_attention, decode_freely
from reorderlib.sentences.rebart import ReBart
from reorderlib.sentences.settings import RELEASED_SETTINGS, Settings, released_recipe

__all__ = [
    "RELEASED_SETTINGS",
    "Orderer",
    "ReBart",
    "Settings",
    "cross_attention",
    "decode_freely",
    "evaluate",
    "input_order",
    "invalid_rate",
    "random_order",
    "released_recipe",
]
