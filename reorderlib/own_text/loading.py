"""The model that a name stands for. Each is loaded once, and a wrong name is refused before torch loads."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reorderlib import packaged, pretrained, storage, terminal
from reorderlib.models import hub

if TYPE_CHECKING:
    from reorderlib.scorers import Scorer
    from reorderlib.sentences import ReBart

ORDERER = "packaged:rebart"
SCORER = "packaged:scorer"
WORD_ORDERER = "packaged:bag-bart"  # notebook 33 sets it against GPT-2
Name = str | Path


def announce(name: Name) -> None:
    """Say what a packaged model is about to download, if anything."""
    if not str(name).startswith(packaged.PREFIX):
        return
    record = pretrained.adapter_record(packaged.folder(name))
    backbone, size = record["backbone"], packaged.DOWNLOADS.get(record["backbone"])
    if size and not hub.is_cached(f"{backbone}@{record['revision'] or ''}"):
        terminal.tell(f"Using {name}, an adapter on {backbone} (one download of {size})")


def _version(name: Name) -> tuple[object, ...]:
    """What changes when another model is saved under this name."""
    path = packaged.folder(name).resolve()
    if not path.exists():  # a name on the hub
        return ()
    files = sorted(path.glob("*")) if path.is_dir() else [path]
    return tuple((file, file.stat().st_mtime_ns) for file in files if file.is_file())


@functools.lru_cache(maxsize=4)  # a model can hold gigabytes
def _loaded(load: Callable[[Name], Any], name: Name, version: tuple[object, ...]) -> Any:
    announce(name)
    return load(name)


def _once(load: Callable[[Name], Any], model: Any, default: str) -> Any:
    """The model with this name. One that the caller has loaded is used as it is."""
    model = default if model is None else model
    return _loaded(load, model, _version(model)) if isinstance(model, str | Path) else model


def _load_orderer(name: Name) -> "ReBart":
    if not str(name).startswith("tiny:"):  # any other backbone without training would be a mistake
        pretrained.saved_model(name, "Re-BART")
    from reorderlib.sentences import ReBart

    return ReBart(name).merge()


def _load_scorer(name: Name) -> "Scorer":
    is_trained = (pretrained.locate(name) / storage.MODEL_FILE).exists()
    from reorderlib import coherence, lm

    if is_trained:
        return coherence.CoherenceModel.load(name).merge()
    return lm.MaskedScorer(name) if pretrained.is_masked(pretrained.load_config(name)) else lm.CausalScorer(name)


def word_model_kind(name: Name) -> str:
    """Which of the kinds in `words.BEAM_SIZES` a name stands for."""
    if (folder := packaged.folder(name)).is_file():
        return "ARPA"
    if hub.is_name(name):
        folder = pretrained.locate(name)
    return "bag" if (folder / storage.MODEL_FILE).exists() else "causal"  # loading refuses any other saved model


def _load_word_model(name: Name) -> Any:
    from reorderlib import lm, words

    kind = word_model_kind(name)
    if kind == "bag":
        return words.BagBart.load(name).merge()
    return lm.NgramLM.from_arpa(packaged.folder(name)) if kind == "ARPA" else lm.CausalWordLM(name)


def orderer(model: "Name | ReBart | None" = None) -> "ReBart":
    """A packaged, saved or hub Re-BART."""
    return _once(_load_orderer, model, ORDERER)


def scorer(model: "Name | Scorer | None" = None) -> "Scorer":
    """A packaged, saved or hub coherence model, or a language model."""
    return _once(_load_scorer, model, SCORER)


def word_model(model: Any = None) -> Any:
    """A `BagBart`, or an incremental language model: GPT-2, Llama, or the n-grams in an ARPA file."""
    return _once(_load_word_model, model, WORD_ORDERER)


def is_calibrated(model: "Name | Scorer | None") -> bool:
    """Whether this names the one scorer whose scores we can put on a scale from 0 to 1."""
    if isinstance(model, str | Path):
        return packaged.folder(model).resolve() == packaged.folder(SCORER).resolve()
    return model is None
