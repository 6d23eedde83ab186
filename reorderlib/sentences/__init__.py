"""Sentence ordering with Re-BART (Basu Roy Chowdhury, Brahman and Chaturvedi, EMNLP 2021).

Start reading at `rebart.py`. It is compared with `text_to_text.py`, and with the earlier systems in `han.py`,
`ranktxnet.py`, `btsort.py`, `fudecoder.py` and `berson.py`.
"""

from reorderlib.sentences.baselines import chance, input_order, random_order
from reorderlib.sentences.berson import BERSON
from reorderlib.sentences.btsort import BTSort, btsort_rerun
from reorderlib.sentences.evaluation import Orderer, evaluate, invalid_rate
from reorderlib.sentences.fudecoder import FUDecoder
from reorderlib.sentences.han import HAN
from reorderlib.sentences.inspection import cross_attention, decode_freely, sentence_vectors
from reorderlib.sentences.ranktxnet import RankTxNet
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
