"""Re-BART's decoder, a step at a time. However many orders of a document it follows, it holds the document once.

This file is about speed. `decoding.py` has the search itself.
"""

import copy
import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from transformers import EncoderDecoderCache

from reorderlib import devices, pretrained
from reorderlib.sentences.decoding import Prediction, final_beams

if TYPE_CHECKING:
    from reorderlib.sentences.rebart import Encoded, ReBart

Orders = Sequence[Sequence[int]]


def _rows_as_steps(attention: Any, args: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    [queries], n_documents = args, len(options["key_value_states"])
    return (queries.reshape(n_documents, -1, queries.shape[2]),), options | {"rows": len(queries)}


def _steps_as_rows(attention: Any, args: Any, options: dict[str, Any], output: Any) -> Any:
    states, *others = output
    return states.reshape(options["rows"], -1, states.shape[2]), *others


def share_documents(decoder: torch.nn.Module) -> None:
    """Let the decoder take several rows for each document.

    In cross-attention no query depends on another. So a document's rows can pass as the steps of a single row.
    """
    for name, module in decoder.named_modules():
        if name.endswith((".encoder_attn", ".EncDecAttention")):  # BART's name, and T5's
            module.register_forward_pre_hook(_rows_as_steps, with_kwargs=True)
            module.register_forward_hook(_steps_as_rows, with_kwargs=True)


def _leading_to(among: torch.Tensor, begun: torch.Tensor) -> torch.Tensor:
    """For each row of orders `begun`, the slots that can come next in one of `among`: [documents, orders, slots]."""
    among, position = among.repeat_interleave(len(begun) // len(among), 0), begun.shape[1]
    fitting = (among[:, :, :position] == begun[:, None]).all(2)
    return torch.zeros_like(among[:, 0]).scatter_add(1, among[:, :, position], fitting.long()) > 0


def _part(cache: Any, rows: slice | torch.Tensor) -> Any:
    """These rows of a cache, which stays as it is. A slice shares its memory."""
    part = copy.copy(cache)
    part.layers = [copy.copy(layer) for layer in cache.layers]
    part.batch_select_indices(rows)
    return part


class Decoder:
    """A batch after the decoder's first step. That step projects the encoder's states, and is the same for all orders.

    It is fastest if the documents with most sentences come first, since finished ones then leave from the end.
    """

    def __init__(self, model: "ReBart", encoded: "Encoded") -> None:
        self.model, self.encoded = model, encoded
        self.lengths: list[int] = encoded.present.sum(1).tolist()
        self._cache_name = pretrained.cache_name(model.backbone.get_decoder())
        # In this shape transformers takes the mask as it is, and does not repeat it for each row.
        self._mask = torch.where(encoded.mask, 0.0, torch.finfo(torch.bfloat16).min)[:, None, None, :]
        output = model.decode(encoded, model.start(len(self.lengths)), use_cache=True)
        self._first = model.score_slots(encoded.keys, output.last_hidden_state[:, -1:])[:, 0]
        self._cache = output[self._cache_name]

    def _go_on(self, slots: torch.Tensor, written: Any) -> torch.Tensor:
        """The scores after each row has placed its slot: [documents, rows]. `written` is the rows' own cache."""
        (n_documents, n_rows), encoded = slots.shape, self.encoded
        fed = encoded.fed[:n_documents].take_along_dim(slots[:, :, None], 1).flatten(0, 1)[:, None]
        cache = EncoderDecoderCache(written, _part(self._cache.cross_attention_cache, slice(n_documents)))
        read = encoded._replace(states=encoded.states[:n_documents], mask=self._mask[:n_documents])
        states = self.model.decode(read, fed, use_cache=True, **{self._cache_name: cache}).last_hidden_state
        return self.model.score_slots(encoded.keys[:n_documents], states.view(n_documents, n_rows, -1)).flatten(0, 1)

    def search(self, beam_size: int, among: Sequence[Orders] | None = None) -> list[list[Prediction]]:
        """Beam search for the best orders of each document, or of the first few if `among` lists what each may get."""
        lengths, present = self.lengths[: len(among or self.lengths)], self.encoded.present
        width, permitted = present.shape[1], None
        beam_size = min(beam_size, max(map(len, among)) if among else math.factorial(width))  # there are no more
        if among:
            most = max(map(len, among))
            rows = [orders[k % len(orders)] for orders in among for k in range(most)]
            padded = devices.pad([range(width), *rows], 0, present.device)[0][1:]
            permitted = functools.partial(_leading_to, padded.view(len(among), most, width))
        documents = torch.arange(len(lengths), device=present.device).repeat_interleave(beam_size)
        written, n_placed = _part(self._cache.self_attention_cache, documents), 0

        def step(parents: torch.Tensor | None, slots: torch.Tensor | None) -> torch.Tensor:
            nonlocal n_placed
            if parents is None or slots is None:
                return self._first[documents]
            n_placed += 1
            scores = self._first.new_zeros(len(slots), width)  # with one slot left, there is nothing to choose
            if n_rows := beam_size * max((k + 1 for k, n in enumerate(lengths) if n - n_placed > 1), default=0):
                written.reorder_cache(parents[:n_rows])
                scores[:n_rows] = self._go_on(slots[:n_rows].view(-1, beam_size), written)
            return scores

        return final_beams(step, present[: len(lengths)], beam_size, permitted)

    def log_probabilities(self, orders: Sequence[Orders]) -> list[list[float]]:
        """The log-probability of each of the given orders of each document."""
        beams = self.search(max(map(len, orders)), among=orders)
        found = [{tuple(order): log_probability for order, log_probability in beam} for beam in beams]
        return [[scored[tuple(order)] for order in asked] for scored, asked in zip(found, orders, strict=True)]
