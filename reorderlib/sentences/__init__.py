"""Sentence ordering with Re-BART (Basu Roy Chowdhury, Brahman and Chaturvedi, EMNLP 2021).

Start reading at `rebart.py`. It is compared with `text_to_text.py`, and with the systems in `earlier/`.
"""

from reorderlib.sentences.baselines import chance, input_order, random_order
from reorderlib.sentences.earlier.berson import BERSON
from reorderlib.sentences.earlier.btsort import BTSort, btsort_rerun
from reorderlib.sentences.earlier.fudecoder import FUDecoder
from reorderlib.sentences.earlier.han import HAN
from reorderlib.sentences.earlier.ranktxnet import RankTxNet
from reorderlib.sentences.evaluation import Orderer, evaluate, invalid_rate
from reorderlib.sentences.inspection import cross_attention, decode_freely, sentence_vectors
from reorderlib.sentences.rebart import ReBart
from reorderlib.sentences.released_metrics import released_scores
from reorderlib.sentences.settings import RELEASED_SETTINGS, Settings, released_recipe
from reorderlib.sentences.text_to_text import TextToText

__all__ = [
    "BERSON",
    "HAN",
    "RELEASED_SETTINGS",
    "BTSort",
    "FUDecoder",
    "Orderer",
    "RankTxNet",
    "ReBart",
    "Settings",
    "TextToText",
    "btsort_rerun",
    "chance",
    "cross_attention",
    "decode_freely",
    "evaluate",
    "input_order",
    "invalid_rate",
    "random_order",
    "released_recipe",
    "released_scores",
    "sentence_vectors",
]
