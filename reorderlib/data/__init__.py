"""Named corpora and users' own files, as documents.

`sample.txt` and `sample-pairs.jsonl` are model-written, and `sample-trees.txt` comes from model-written templates.
Every other corpus is downloaded: see docs/data.md.
"""

from reorderlib.data.corpora import CORPORA, check, load, load_tagged, recall
from reorderlib.data.pairs import lmvlm_labels, load_pairs
from reorderlib.data.prose import wsj_layout
from reorderlib.data.readers import drafts, splitting
from reorderlib.data.readers.layouts import split_sentences
from reorderlib.data.splits import cut, passages, split
from reorderlib.data.syntax import tagged_documents
from reorderlib.data.text import detokenize, tokenize
from reorderlib.data.trees import Tagged
from reorderlib.documents import Document, Pair, render

__all__ = [
    "CORPORA",
    "Document",
    "Pair",
    "Tagged",
    "check",
    "cut",
    "detokenize",
    "drafts",
    "lmvlm_labels",
    "load",
    "load_pairs",
    "load_tagged",
    "passages",
    "recall",
    "render",
    "split",
    "split_sentences",
    "splitting",
    "tagged_documents",
    "tokenize",
    "wsj_layout",
]
