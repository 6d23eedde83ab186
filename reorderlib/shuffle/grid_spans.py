"""What makes a convolution along entity grids cheap: nearly all of its work is repeated.

A *window* is the symbols under a filter, and a *span* is the windows of one max-pooling. Most of a padded sequence is
padding, and most of the rest is absences, so a batch has few distinct windows and spans.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.lib.stride_tricks import sliding_window_view

from reorderlib import devices

PAD = 0


class Spans(NamedTuple):
    """A batch of sequences, in which whatever recurs is stored once. The first of each kind is all padding."""

    n_sequences: int
    symbols: torch.Tensor  # the distinct symbols
    windows: torch.Tensor  # the distinct windows, as indices into `symbols`
    spans: torch.Tensor  # the distinct spans, as indices into `windows`
    # For every span of every sequence, but for those in the padding on its left:
    span: torch.Tensor  # its index into `spans`
    from_end: torch.Tensor  # its position; the last is 0
    sequence: torch.Tensor  # which sequence it is in


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order of appearance, and each row's index among them. `np.unique` would sort them."""
    index, base = np.zeros(len(rows), dtype=np.int64), rows.max() + 1
    for column in rows.T:
        index, keys = pd.factorize(index * base + column)
    distinct = np.empty((len(keys), rows.shape[1]), dtype=rows.dtype)
    distinct[index] = rows
    return distinct, index


def of(sequences: list[np.ndarray], width: int, pool: int) -> Spans:
    """The spans of sequences that begin with `width` pads, and have endless padding on their left."""
    reach = width + pool - 1  # the symbols under a span
    stretches = []
    for sequence in sequences:
        padded = np.concatenate([np.full(reach, PAD), sequence])
        stretches.append(sliding_window_view(padded, reach)[:width:-pool])  # those further left are all padding
    flat, symbols = pd.factorize(np.concatenate([np.full((1, reach), PAD), *stretches]).ravel())
    spans, span = _distinct(flat.reshape(-1, reach))
    windows, window = _distinct(sliding_window_view(spans, width, axis=1).reshape(-1, width))
    counts = [len(stretch) for stretch in stretches]
    from_end = np.concatenate([np.arange(count) for count in counts])
    arrays = symbols, windows, window.reshape(-1, pool), span[1:], from_end, np.repeat(range(len(counts)), counts)
    return Spans(len(sequences), *(torch.from_numpy(array).to(devices.device()) for array in arrays))
