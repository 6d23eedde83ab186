"""Looking inside Re-BART, and letting its decoder off the leash."""

from typing import NamedTuple

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutput

from reorderlib import devices, pretrained
from reorderlib.documents import Documents, sentence_lists
from reorderlib.sentences.inputs import Input
from reorderlib.sentences.rebart import TOKEN_BUDGET, ReBart


class Attention(NamedTuple):
    """Where the decoder looked while it ordered one document."""

    weights: np.ndarray  # [layers, heads, steps, tokens]; step k chooses order[k]
    order: list[int]
    tokens: list[str]
    slots: list[int]  # for each token, the input sentence that it belongs to, or -1
    marker_positions: list[int]


@torch.no_grad()
def cross_attention(model: ReBart, sentences: list[str]) -> Attention:
    """The cross-attention along the model's own greedy answer."""
    [sentences] = sentence_lists([sentences])
    if not sentences:
        raise ValueError("an empty document has no decoding steps to show")
    marked, [order] = model.marking(sentences), model([sentences])
    decoder = model.backbone.get_decoder()  # T5's has a configuration of its own
    before = decoder.config._attn_implementation
    decoder.set_attn_implementation("eager")  # the fused kernels never form the weights
    try:
        orders = torch.tensor([order], device=model.backbone.device)
        layers = model.follow(model.encode([marked]), orders, output_attentions=True).cross_attentions
    finally:
        decoder.set_attn_implementation(before)
    weights = torch.cat(layers)[:, :, len(model.prefix) - 1 : -1].float().cpu().numpy()
    return Attention(weights, order, model.marking.spell(marked.ids), marked.slots, marked.marker_positions)


@torch.no_grad()
def sentence_vectors(model: ReBart, documents: Documents) -> list[np.ndarray]:
    """For each document, [slots, width]: the mean of each sentence's encoder states."""

    def encode(inputs: list[Input]) -> list[np.ndarray]:
        vectors = model.encode(inputs).sentences.cpu().numpy()
        return [rows[: len(marked.numerals)] for rows, marked in zip(vectors, inputs, strict=True)]

    inputs = model.marking.all(sentence_lists(documents))
    return devices.map_batches(encode, inputs, lambda x: len(x.ids), TOKEN_BUDGET, "encoding")


@torch.no_grad()
def decode_freely(model: ReBart, documents: Documents) -> list[list[int]]:
    """Greedy decoding over the whole vocabulary, as the authors decode.

    The answers may repeat or omit slots, and hold -1 for a token that names none: `invalid_rate` counts those.
    """
    if model.settings.head != "marker":
        raise ValueError("only the marker head writes tokens; the pointer head has nothing to decode freely")
    end, name = model.backbone.config.eos_token_id, pretrained.cache_name(model.backbone)

    def write(inputs: list[Input]) -> list[list[int]]:
        encoded, cache = model.encode(inputs), None
        fed = torch.tensor([model.prefix] * len(inputs), device=model.backbone.device)
        written = fed[:, :0]
        # One step more than there are slots shows whether the model would stop.
        while written.shape[1] <= encoded.present.shape[1] and not (written == end).any(1).all():
            output = model.backbone(
                encoder_outputs=BaseModelOutput(encoded.states),
                attention_mask=encoded.mask,
                decoder_input_ids=fed,
                use_cache=True,
                **{name: cache},
            )
            fed, cache = output.logits[:, -1:].argmax(-1), output[name]
            written = torch.cat([written, fed], 1)
        answers = []
        for marked, tokens in zip(inputs, written.tolist(), strict=True):
            tokens = tokens[: min([*tokens, end].index(end), len(marked.numerals) + 1)]
            answers.append([marked.numerals.index(token) if token in marked.numerals else -1 for token in tokens])
        return answers

    inputs = model.marking.all(sentence_lists(documents))
    return devices.map_batches(write, inputs, lambda x: len(x.ids), TOKEN_BUDGET, "decoding")
