"""Reading two sentences as BERT was pretrained to read them: in one input, as its two segments."""

from typing import NamedTuple

import torch

from reorderlib import devices
from reorderlib.lm.encoder import EncoderScorer


class PairReading(NamedTuple):
    """The encoder's states, [pairs, tokens, size], and three masks over the tokens."""

    states: torch.Tensor
    real: torch.Tensor  # all but the padding
    in_first: torch.Tensor
    in_second: torch.Tensor


def read_pairs(scorer: EncoderScorer, pairs: list[tuple[list[int], list[int]]]) -> PairReading:
    """Encode pairs of sentences, each of which was tokenised as a text of its own."""
    encoder, start, on = scorer.encoder, len(scorer.opening), devices.device()
    ids, real = devices.pad([a + b[start:] for a, b in pairs], scorer.tokenizer.pad_token_id or 0, on)
    places = torch.arange(ids.shape[1], device=on)
    in_second = real & (places >= torch.tensor([[len(a)] for a, _ in pairs], device=on))
    in_first = real & ~in_second & (places >= start)
    has_segments = getattr(encoder.config, "type_vocab_size", 0) > 1  # BERT does, and RoBERTa does not
    segments = {"token_type_ids": in_second.long()} if has_segments else {}
    states = encoder(input_ids=ids, attention_mask=real.long(), **segments).last_hidden_state.float()
    return PairReading(states, real, in_first, in_second)
