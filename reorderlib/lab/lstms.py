"""The LSTM from which a training starts: a new one, or one that has read some extra text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reorderlib import lm, training
from reorderlib.lab import cache

Text = Sequence[Sequence[str]]
Fields = Mapping[str, Any]


@cache.folder  # a step has one checkpoint, which its training on the main text needs
def _read_extra(
    folder: Path, text: Text, settings: Fields, extra: Text, recipe: Fields, precision: str, seed: int
) -> None:
    model = lm.LstmLM(lm.Vocabulary.of(text), seed=seed, **settings)
    plan = training.Recipe.of(extra, precision=precision, seed=seed, **recipe)
    model.fit(extra, plan, checkpoint=cache.checkpoint())
    model.save(folder / "model")


def starting_lstm(
    text: Text, settings: Fields, extra: Text, extra_recipe: Fields | None, precision: str, seed: int
) -> lm.LstmLM:
    """An LSTM with the vocabulary of `text`. It is new or, if there is `extra` text, has been trained on that alone."""
    if not extra:
        return lm.LstmLM(lm.Vocabulary.of(text), seed=seed, **settings)
    return lm.LstmLM.load(_read_extra(text, settings, extra, extra_recipe, precision, seed) / "model")
