"""Re-BART: read the marked, shuffled sentences, then write their slots in gold order.

The two heads differ in one thing: the vector that stands for a slot. The decoder scores the
slots by a dot product with these vectors, and is then fed the vector of the slot that it placed.

- marker head (the paper's): the embedding of the slot's numeral;
- pointer head (ours): the mean of the sentence's encoder states.

For the paper's model, read `encode`, `follow` and `loss`; `decoding.py` has the search.
"""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import pandas as pd
import torch
from torch.nn import functional as F
from transformers import AutoModelForSeq2SeqLM

from reorderlib import adapters, devices, permutations, pretrained, seeds
from reorderlib.documents import Document, Documents, as_documents, sentence_lists
from reorderlib.sentences.decoding import Prediction
from reorderlib.sentences.inputs import Input, Marking
from reorderlib.sentences.settings import Settings
from reorderlib.sentences.stepping import Decoder, share_documents
from reorderlib.sentences.trainable import TrainableOrderer, shuffled
from reorderlib.training import Batch, Recipe

POINTER_SCALE = 1 / 8
TOKEN_BUDGET = 2048
MAX_BEAM_SLOTS = 2**15  # beams x sentences of one document: about 4 GB with bart-large
_DECODER_DEPTH = {"bart": "decoder_layers", "t5": "num_decoder_layers"}
T = TypeVar("T")


def _settings_for(name: str | Path, given: Settings | None, saved: Settings) -> Settings:
    """A saved model's own settings, unless others are given. Their defaults must not undo its head or its markers."""
    for field in ("head", "markers"):
        own, default = getattr(saved, field), getattr(Settings, field)
        if given and own != default and getattr(given, field) == default:
            raise ValueError(f"{name} was trained with {field}={own!r}: pass no settings, or say that in them")
    return given or saved


def _useful(beam_size: int, marked: Input) -> int:
    """A beam need be no wider than there are orders."""
    return min(beam_size, math.factorial(len(marked.numerals)))


def _sentence_means(states: torch.Tensor, slots: torch.Tensor, n_slots: int) -> torch.Tensor:
    """The mean of each sentence's states, given the slot that each token belongs to."""
    each_slot = torch.arange(n_slots, device=slots.device)
    member = (slots[:, None, :] == each_slot[None, :, None]).float()  # [documents, slots, tokens]
    n_tokens = member.sum(2, keepdim=True).clamp(min=1)
    with devices.autocast("float32"):
        return member / n_tokens @ states.float()


def _only_unplaced(scores: torch.Tensor, orders: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
    """The scores [documents, steps, slots], with minus infinity for each slot that its order has placed already."""
    chosen_now = F.one_hot(orders, orders.shape[1])
    chosen_earlier = chosen_now.cumsum(1) > chosen_now
    unplaced = present[:, None, :] & ~chosen_earlier
    return scores.masked_fill(~unplaced, -torch.inf)  # the softmax gives these nothing


class Encoded(NamedTuple):
    """A batch after the encoder."""

    states: torch.Tensor  # [documents, tokens, width]
    mask: torch.Tensor  # [documents, tokens]
    present: torch.Tensor  # [documents, slots]
    sentences: torch.Tensor  # [documents, slots, width]: each sentence's mean state
    fed: torch.Tensor  # the decoder's next input after it places a slot
    keys: torch.Tensor  # what the decoder's state is multiplied by to score a slot


class ReBart(TrainableOrderer):
    """An orderer on a BART or T5 backbone, given by hub name or folder, or going on from a saved model."""

    KIND = "Re-BART"

    def __init__(self, backbone: str | Path, settings: Settings | None = None, *, seed: int = 0) -> None:
        super().__init__()
        saved = pretrained.own_settings(pretrained.locate(backbone), self.KIND)
        #: The most sentences in a document that it was trained on, where that is known.
        self.longest_trained: int | None = saved.pop("longest_trained", None)
        settings = _settings_for(backbone, settings, Settings(**saved))
        start = adapters.Start(backbone, settings.adapter_rank)
        self.settings, self.trainings = replace(settings, adapter_rank=start.rank), start.trainings
        backbone, config = start.backbone, pretrained.load_config(start.backbone)
        if config.model_type not in _DECODER_DEPTH:
            raise ValueError(f"Re-BART needs a BART or T5 backbone, but {start.name} is a {config.model_type} model")
        depth = {_DECODER_DEPTH[config.model_type]: settings.decoder_layers} if settings.decoder_layers else {}
        self.backbone = pretrained.load_model(
            AutoModelForSeq2SeqLM, backbone, dropout=settings.dropout, attention=devices.training_attention(), **depth
        )
        start.check(self.backbone)
        tokenizer = pretrained.load_tokenizer(backbone)
        self.marking = Marking(tokenizer, settings, getattr(config, "max_position_embeddings", None))
        if (needed := len(tokenizer) + len(self.marking.new_tokens)) > config.vocab_size:
            torch.manual_seed(seed)
            with pretrained.quiet():
                self.backbone.resize_token_embeddings(needed, mean_resizing=False)
        #: What the decoder is fed before its first choice.
        self.prefix = [config.decoder_start_token_id, *pretrained.special_ends(tokenizer)[0]]
        self._freeze()
        start.adapt(self.backbone, seed)
        share_documents(self.backbone.get_decoder())
        self.to(devices.device()).eval()

    def _freeze(self) -> None:
        encoder, frozen = self.backbone.get_encoder(), self.settings.frozen_layers
        layers = encoder.layers if hasattr(encoder, "layers") else encoder.block
        if not 0 <= frozen <= len(layers):
            raise ValueError(f"frozen_layers must be between 0 and the encoder's {len(layers)} layers, not {frozen}")
        layers[:frozen].requires_grad_(False)
        if not self.settings.train_embeddings:
            # With everything below them frozen too, the frozen layers need no backward pass.
            below = [getattr(encoder, name, None) for name in ("embed_positions", "layernorm_embedding")]
            for module in [self.backbone.get_input_embeddings(), self.backbone.lm_head, *below]:
                if module is not None:
                    module.requires_grad_(False)

    def encode(self, inputs: list[Input]) -> Encoded:
        """Run the encoder, and work out the vectors that stand for the slots."""
        on, config = self.backbone.device, self.backbone.config
        ids, mask = devices.pad([x.ids for x in inputs], config.pad_token_id, on)
        slots, _ = devices.pad([x.slots for x in inputs], -1, on)
        numerals, present = devices.pad([x.numerals for x in inputs], config.pad_token_id, on)
        states = self.backbone.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
        sentences = _sentence_means(states, slots, present.shape[1])
        if self.settings.head == "marker":  # the paper's: a slot is its numeral, read and written like any token
            fed = self._embed(numerals)
            keys = F.embedding(numerals, self.backbone.lm_head.weight) * self._output_scale()
        else:
            fed, keys = sentences, sentences * POINTER_SCALE
        return Encoded(states, mask, present, sentences, fed, keys)

    def _output_scale(self) -> float:
        config = self.backbone.config
        return float(config.d_model**-0.5) if getattr(config, "scale_decoder_outputs", False) else 1.0

    def _embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.backbone.get_decoder().embed_tokens(ids)

    def start(self, rows: int) -> torch.Tensor:
        """The decoder's input before its first choice."""
        return self._embed(torch.tensor([self.prefix] * rows, device=self.backbone.device))

    def decode(self, encoded: Encoded, fed: torch.Tensor, **options: Any) -> Any:
        """Run the decoder on the vectors `fed`, attending to the encoder's states."""
        return self.backbone.get_decoder()(
            inputs_embeds=fed, encoder_hidden_states=encoded.states, encoder_attention_mask=encoded.mask, **options
        )

    def follow(self, encoded: Encoded, orders: torch.Tensor, **options: Any) -> Any:
        """The decoder's output when it is made to write `orders` (teacher forcing)."""
        placed = encoded.fed.take_along_dim(orders[:, :, None], 1)
        return self.decode(encoded, torch.cat([self.start(len(orders)), placed], 1), use_cache=False, **options)

    @staticmethod
    def score_slots(keys: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """The score that each of the decoder's states gives to each slot."""
        with devices.autocast("float32"):  # bfloat16 has too few digits to tell close scores apart
            return states.float() @ keys.float().transpose(1, 2)

    def loss(self, batch: Batch) -> torch.Tensor:
        """The negative log-probability of each gold choice, when the decoder is given the gold choices before it."""
        documents, golds = shuffled(batch)
        if self.settings.arbitrary_targets:
            golds = [permutations.random_order(len(sentences), seeds.derive(seed)) for sentences, seed in batch]
        inputs = [self.marking(sentences) for sentences in documents]
        encoded = self.encode(inputs)
        gold, real = devices.pad(golds, 0, self.backbone.device)  # [documents, steps]; `real` is false for padding
        states = self.follow(encoded, gold).last_hidden_state
        if self.settings.softmax == "vocabulary":
            return self._loss_over_vocabulary(states, inputs, golds)

        # The state that makes a choice is the one after the choice before it, or after the prefix.
        choosing = states[:, len(self.prefix) - 1 : -1]
        scores = self.score_slots(encoded.keys, choosing)  # [documents, steps, slots]
        scores = _only_unplaced(scores, gold, encoded.present)
        return F.cross_entropy(scores[real], gold[real], reduction="none")

    def _loss_over_vocabulary(self, states: torch.Tensor, inputs: list[Input], golds: list[list[int]]) -> torch.Tensor:
        """The released loss: the decoder must write the slots' numerals, and then stop, choosing among all tokens."""
        targets = []
        for marked, gold in zip(inputs, golds, strict=True):
            numerals = [marked.numerals[slot] for slot in gold]
            targets.append([*self.prefix[1:], *numerals, self.backbone.config.eos_token_id])
        target, real = devices.pad(targets, 0, self.backbone.device)
        logits = self.backbone.lm_head(states[real] * self._output_scale())
        return F.cross_entropy(logits.float(), target[real], reduction="none")

    def fit(
        self, documents: Documents, recipe: Recipe, *, dev: Documents = (), checkpoint: str | Path | None = None
    ) -> pd.DataFrame:
        """Train on documents in their true order, and return the learning curve."""
        documents, dev = as_documents(documents), as_documents(dev)
        for document in [*documents, *dev]:  # a dev document too is refused before the work
            self.check(document)
        curve = super().fit(documents, recipe, dev=dev, checkpoint=checkpoint)
        self.longest_trained = max(self.longest_trained or 0, *map(len, documents))
        return curve

    def lengths(self, documents: list[list[str]]) -> list[int]:
        return [len(x.ids) for x in self.marking.all(documents)]

    @torch.no_grad()
    def log_probability(self, document: Document | Sequence[str], order: Sequence[int]) -> float:
        """The log-probability that the model gives to one order of a document, among all its orders."""
        [sentences] = sentence_lists([document])
        if len(permutations.apply(order, sentences)) < 2:  # this also refuses what is no order of these sentences
            return 0.0
        [[found]] = Decoder(self, self.encode(self.marking.all([sentences]))).log_probabilities([[order]])
        return found

    def check(self, document: Document, beam_size: int = 1) -> None:
        """Refuse, by its id, a document that this model cannot order with such a beam."""
        if beam_size < 1:
            raise ValueError(f"beam_size must be at least 1, not {beam_size}")
        try:
            marked = self.marking(*sentence_lists([document]))
        except ValueError as error:
            raise ValueError(f"document {document.id}: {error}") from error
        if _useful(beam_size, marked) * len(document) > MAX_BEAM_SLOTS:
            raise ValueError(
                f"document {document.id}: each beam holds its {len(document)} steps in memory, "
                f"so beam_size can be at most {MAX_BEAM_SLOTS // len(document)}, not {beam_size}"
            )

    @torch.no_grad()
    def map_decoders(self, search: Callable[[Decoder], list[T]], documents: Documents, beam_size: int) -> list[T]:
        """Encode the documents in batches, and return what `search` finds for each. `beam_size` is its widest beam."""
        for document in (documents := as_documents(documents)):
            self.check(document, beam_size)
        inputs = self.marking.all(sentence_lists(documents))

        def of_batch(batch: list[Input]) -> list[T]:
            ranked = sorted(range(len(batch)), key=lambda k: -len(batch[k].numerals))
            found = search(Decoder(self, self.encode(permutations.apply(ranked, batch))))
            return permutations.apply(permutations.invert(ranked), found)

        widest = max((_useful(beam_size, x) for x in inputs), default=1)
        budget = TOKEN_BUDGET // math.ceil(widest / 16)  # wider beams, smaller batches
        return devices.map_batches(of_batch, inputs, lambda x: len(x.ids), budget, "ordering")

    def best_orders(self, documents: Documents, beam_size: int = 4) -> list[list[Prediction]]:
        """Up to `beam_size` orders for each document, best first, with their log-probabilities."""
        documents = as_documents(documents)
        found = iter(self.map_decoders(lambda decoder: decoder.search(beam_size), filter(len, documents), beam_size))
        return [next(found) if len(document) else [Prediction([], 0.0)] for document in documents]

    def predict(self, documents: Documents, beam_size: int = 1) -> list[Prediction]:
        """Each document's order with its log-probability."""
        return [beam[0] for beam in self.best_orders(documents, beam_size)]

    def forward(self, documents: Documents, beam_size: int = 1) -> list[list[int]]:
        """Each document's order: always a permutation."""
        return [prediction.order for prediction in self.predict(documents, beam_size)]

    def merge(self) -> Self:
        """Fold the adapter into the backbone, for faster prediction. It is then an ordinary fine-tuned model."""
        adapters.merge(self.backbone)
        self.settings = replace(self.settings, adapter_rank=None)
        return self

    def save(self, folder: str | Path) -> None:
        """Write everything that `load` needs; with an adapter, all but the backbone."""
        settings = asdict(self.settings) | {"longest_trained": self.longest_trained}
        with adapters.saving(self, settings, self.backbone, self.marking.tokenizer, folder) as files:
            if self.settings.adapter_rank and self.marking.new_tokens:  # PEFT sizes the embeddings by the tokenizer
                tokenizer = copy.deepcopy(self.marking.tokenizer)
                tokenizer.add_tokens(self.marking.new_tokens)
                tokenizer.save_pretrained(files, save_jinja_files=False)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """A model that `save` wrote, by its folder or its hub name, or a packaged one such as "packaged:rebart"."""
        return cls(pretrained.saved_model(folder, cls.KIND))
