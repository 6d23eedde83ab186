"""Later work (Ou et al., COLING 2022): BART reads the whole bag, and writes the sentence with just those words.

A language model learns of the bag only through the future cost. This decoder attends to the words
that are still to come, so it needs no future cost, and a narrow beam is enough.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd
import torch
from torch.nn import functional as F
from transformers import AutoModelForSeq2SeqLM

from reorderlib import adapters, checks, devices, pretrained, seeds, training
from reorderlib.words import constraint, evaluation, search
from reorderlib.words.constraint import Pieces
from reorderlib.words.search import Bag, Item

BEAM_TOKENS = 4096  # beam size x pieces in a batch of bags
MAX_BEAM_TOKENS = 2**15  # the same of one bag: about 2.5 GB with bart-base


class Prediction(NamedTuple):
    """A sentence, and its log-probability given the bag: over the whole vocabulary, its end included."""

    words: list[str]
    log_probability: float


class _Problem(NamedTuple):
    """A bag, ready for the search."""

    items: list[Item]  # the different ones
    counts: list[int]
    spellings: list[Pieces]
    source: list[int]  # what the encoder reads


class _Hypothesis(NamedTuple):
    bag: int
    score: float
    readings: list[constraint.Reading]
    row: int  # in the decoder's cache, which holds all its pieces but the last
    piece: int


class _Move(NamedTuple):
    score: float
    row: int
    piece: int


def _in_order(sentences: Iterable[Bag]) -> list[list[Item]]:
    rows = checks.as_lists(sentences, "the sentences")
    return [[(item,) if isinstance(item, str) else tuple(item) for item in row] for row in rows]


class BagBart(training.Trainable):
    """A word orderer on a BART backbone, given by hub name or folder, or going on from a saved model."""

    KIND = "bag-BART"

    @adapters.with_own_settings
    def __init__(
        self, backbone: str | Path, *, dropout: float | None = 0.0, adapter_rank: int | None = None, seed: int = 0
    ) -> None:
        super().__init__()
        start = adapters.Start(backbone, adapter_rank)
        if (kind := pretrained.load_config(start.backbone).model_type) != "bart":
            raise ValueError(f"BagBart needs a BART backbone, but {start.name} is a {kind} model")
        self.settings = {"dropout": dropout, "adapter_rank": start.rank}
        self.trainings = start.trainings
        self.tokenizer = pretrained.load_tokenizer(start.backbone)
        self.backbone = pretrained.load_model(
            AutoModelForSeq2SeqLM, start.backbone, dropout=dropout, attention=devices.training_attention()
        )
        start.check(self.backbone)
        self.backbone.get_input_embeddings().requires_grad_(False)
        start.adapt(self.backbone, seed)
        self.opening, self.closing = pretrained.special_ends(self.tokenizer)
        #: What the decoder is fed before its first choice.
        self.prefix = [self.backbone.config.decoder_start_token_id, *self.opening]
        self.brackets = self._spell([("[",), ("]",)])
        self.to(devices.device()).eval()

    def _spell(self, items: Sequence[Item]) -> list[Pieces]:
        """Every word has a space before it, the first too, so that its pieces are the same wherever it stands."""
        pieces = iter(pretrained.tokenize(self.tokenizer, [f" {word}" for item in items for word in item]))
        return [tuple(piece for _ in item for piece in next(pieces)) for item in items]

    def source(self, bag: Bag, seed: int = 0) -> list[int]:
        """What the encoder reads: the items shuffled, whatever order they came in, with each phrase in brackets."""
        items = list(Counter(search.multiset(bag)).elements())
        seeds.generator(seed, *items).shuffle(items)
        (before, after), ids = self.brackets, list(self.opening)
        for item, pieces in zip(items, self._spell(items), strict=True):
            ids += pieces if len(item) == 1 else (*before, *pieces, *after)
        return ids + self.closing

    def check(self, bag: Bag, beam_size: int = 1) -> None:
        """Refuse a bag that this model cannot order with such a beam."""
        if beam_size < 1:
            raise ValueError(f"beam_size must be at least 1, not {beam_size}")
        size, limit = len(self.source(bag)), self.backbone.config.max_position_embeddings
        if size > limit:
            raise ValueError(f"a bag of {size} subwords is over the model's limit of {limit}")
        if beam_size * size > MAX_BEAM_TOKENS:
            widest = MAX_BEAM_TOKENS // size
            raise ValueError(f"for a bag of {size} subwords, beam_size can be at most {widest}, not {beam_size}")

    def loss(self, batch: training.Batch) -> torch.Tensor:
        """The negative log-probability of each piece of the sentence and of its end, given a fresh shuffle."""
        config, on = self.backbone.config, self.backbone.device
        ids, mask = devices.pad([self.source(items, seed) for items, seed in batch], config.pad_token_id, on)
        written = [[piece for pieces in self._spell(items) for piece in pieces] for items, _ in batch]
        fed, _ = devices.pad([self.prefix + pieces for pieces in written], config.pad_token_id, on)
        target, real = devices.pad([[*pieces, config.eos_token_id] for pieces in written], config.pad_token_id, on)
        states = self.backbone.model(ids, attention_mask=mask, decoder_input_ids=fed, use_cache=False).last_hidden_state
        choosing = states[:, len(self.prefix) - 1 :]
        return F.cross_entropy(self._logits(choosing[real]), target[real], reduction="none")

    def _logits(self, states: torch.Tensor) -> torch.Tensor:
        return self.backbone.lm_head(states).float() + self.backbone.final_logits_bias

    def fit(
        self,
        sentences: Sequence[Bag],
        recipe: training.Recipe,
        *,
        dev: Sequence[Bag] = (),
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train on lists of words and phrases in their true order. The curve has greedy search's BLEU on `dev`."""
        examples, held_out = _in_order(sentences), _in_order(dev)
        for items in [*examples, *held_out]:  # refused before the work
            self.check(items)

        def dev_scores() -> dict[str, float]:
            in_precision = adapters.frozen_in(self, getattr(torch, devices.resolve_precision(recipe.precision)))
            with in_precision(), devices.autocast(recipe.precision):
                answers = self(held_out, beam_size=1)
            references = [[word for item in items for word in item] for items in held_out]
            bleu = evaluation.bleu(evaluation.evaluate(answers, references))
            return {"bleu": bleu.value, "low": bleu.low, "high": bleu.high}

        evaluate = dev_scores if held_out else None
        lengths = {id(items): len(self.source(items)) for items in examples}
        return training.train(
            self, examples, recipe, length=lambda items: lengths[id(items)], evaluate=evaluate, checkpoint=checkpoint
        )

    def _next_beam(
        self, beam: list[_Hypothesis], log_probs: torch.Tensor, problems: list[_Problem], beam_size: int
    ) -> list[_Hypothesis]:
        """Each bag's best continuations. When a bag is used up, only the end is allowed."""
        end = self.backbone.config.eos_token_id
        allowed = [constraint.allowed(h.readings, problems[h.bag].spellings) or [end] for h in beam]
        # The probabilities stay those of the whole vocabulary: they are not renormalised over what is allowed.
        found = log_probs.gather(1, devices.pad(allowed, end, log_probs.device)[0]).tolist()
        moves: dict[int, list[_Move]] = {h.bag: [] for h in beam}
        for row, h in enumerate(beam):
            moves[h.bag] += (_Move(h.score + found[row][k], row, piece) for k, piece in enumerate(allowed[row]))
        longer = []
        for bag, offered in moves.items():
            for score, row, piece in heapq.nlargest(beam_size, offered, key=lambda move: move.score):
                readings = beam[row].readings
                if piece != end:
                    readings = constraint.after(readings, piece, problems[bag].spellings)
                longer.append(_Hypothesis(bag, score, readings, row, piece))
        return longer

    def _search(self, problems: list[_Problem], beam_size: int) -> list[Prediction]:
        """Beam search, a piece at a time. All of a bag's hypotheses are equally long, and so end together."""
        config, on, decoder = self.backbone.config, self.backbone.device, self.backbone.get_decoder()
        ids, mask = devices.pad([problem.source for problem in problems], config.pad_token_id, on)
        encoded = self.backbone.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
        beam = [_Hypothesis(b, 0.0, constraint.start(p.counts), b, self.prefix[-1]) for b, p in enumerate(problems)]
        fed, name, cache = ids.new_tensor([self.prefix] * len(beam)), pretrained.cache_name(decoder), None
        best: dict[int, _Hypothesis] = {}
        while beam:
            output = decoder(
                fed, encoder_hidden_states=encoded, encoder_attention_mask=mask, use_cache=True, **{name: cache}
            )
            log_probs = self._logits(output.last_hidden_state[:, -1]).log_softmax(1)
            bags_before, longer = [h.bag for h in beam], self._next_beam(beam, log_probs, problems, beam_size)
            beam = [h for h in longer if h.piece != config.eos_token_id]
            best |= {h.bag: h for h in reversed(longer) if h.piece == config.eos_token_id}  # a bag's first is its best

            rows, fed = ids.new_tensor([h.row for h in beam]), ids.new_tensor([[h.piece] for h in beam])
            cache = output[name]
            cache.self_attention_cache.reorder_cache(rows)
            if [h.bag for h in beam] != bags_before:  # the rest is the same for all of a bag's rows
                cache.cross_attention_cache.reorder_cache(rows)
                encoded, mask = encoded[rows], mask[rows]
        return [
            Prediction([word for k in best[b].readings[0].order for word in problem.items[k]], best[b].score)
            for b, problem in enumerate(problems)
        ]

    @torch.no_grad()
    def predict(self, bags: Iterable[Bag], beam_size: int = 5) -> list[Prediction]:
        """The best order found for each bag, with its log-probability."""
        problems = []
        for counts in map(search.multiset, bags):
            bag = list(Counter(counts).elements())
            self.check(bag, beam_size)
            problems.append(_Problem(list(counts), list(counts.values()), self._spell(list(counts)), self.source(bag)))

        def search_batch(batch: list[_Problem]) -> list[Prediction]:
            return self._search(batch, beam_size)

        return devices.map_batches(search_batch, problems, lambda p: beam_size * len(p.source), BEAM_TOKENS, "ordering")

    def forward(self, bags: Iterable[Bag], beam_size: int = 5) -> list[list[str]]:
        """The best order found for each bag: exactly its words, with each phrase in one piece."""
        return [prediction.words for prediction in self.predict(bags, beam_size)]

    def merge(self) -> Self:
        """Fold the adapter into the backbone, for faster prediction. It is then an ordinary fine-tuned model."""
        adapters.merge(self.backbone)
        self.settings["adapter_rank"] = None
        return self

    def save(self, folder: str | Path) -> None:
        """Write everything that `load` needs; with an adapter, all but the backbone."""
        with adapters.saving(self, self.settings, self.backbone, self.tokenizer, folder):
            pass  # it has no other file

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """A model that `save` wrote, by its folder, its hub name or its packaged name."""
        return cls(pretrained.saved_model(folder, cls.KIND))
