"""The model that a name stands for. Each is loaded once, and a wrong name is refused before torch loads."""

import functools
import gc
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
Load = Callable[[Name, str], Any]  # from a name and a precision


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
def _loaded(load: Load, name: Name, precision: str, version: tuple[object, ...]) -> Any:
    announce(name)
    collecting = gc.isenabled()
    gc.disable()  # importing torch and transformers makes a million objects, and none of them is garbage
    try:
        return load(name, precision)
    finally:
        gc.freeze()  # with the next line, this files them among the old objects, which are seldom searched
        gc.unfreeze()
        if collecting:
            gc.enable()


def _once(load: Load, model: Any, default: str, precision: str) -> Any:
    """The model with this name. One that the caller has loaded is used as it is."""
    model = default if model is None else model
    return _loaded(load, model, precision, _version(model)) if isinstance(model, str | Path) else model


def _freeze(network: Any, precision: str) -> None:
    """Make a trained network fast. After that it can only predict."""
    from reorderlib.lm import inference

    inference.freeze(network, inference.dtype_of(precision))


def _load_orderer(name: Name, precision: str) -> "ReBart":
    if not str(name).startswith("tiny:"):  # any other backbone without training would be a mistake
        pretrained.saved_model(name, "Re-BART")
    from reorderlib.sentences import ReBart

    model = ReBart(name)
    _freeze(model.backbone.get_encoder(), precision)
    _freeze(model.backbone.get_decoder(), precision)
    return model


def _load_scorer(name: Name, precision: str) -> "Scorer":
    is_trained = (pretrained.locate(name) / storage.MODEL_FILE).exists()
    from reorderlib import coherence, lm

    if not is_trained:
        return lm.MaskedScorer(name) if pretrained.is_masked(pretrained.load_config(name)) else lm.CausalScorer(name)
    model = coherence.CoherenceModel.load(name)
    _freeze(model.encoder, precision)
    return model


def word_model_kind(name: Name) -> str:
    """Which of the kinds in `words.BEAM_SIZES` a name stands for."""
    if (folder := packaged.folder(name)).is_file():
        return "ARPA"
    if hub.is_name(name):
        folder = pretrained.locate(name)
    return "bag" if (folder / storage.MODEL_FILE).exists() else "causal"  # loading refuses any other saved model


def _load_word_model(name: Name, precision: str) -> Any:
    from reorderlib import lm, words

    kind = word_model_kind(name)
    if kind != "bag":
        return lm.NgramLM.from_arpa(packaged.folder(name)) if kind == "ARPA" else lm.CausalWordLM(name)
    model = words.BagBart.load(name)
    _freeze(model.backbone.model, precision)
    _freeze(model.backbone, "float32")  # what is left: the output layer, whose close logits would tie in bfloat16
    return model


def orderer(model: "Name | ReBart | None" = None, precision: str = "auto") -> "ReBart":
    """A packaged, saved or hub Re-BART."""
    return _once(_load_orderer, model, ORDERER, precision)


def scorer(model: "Name | Scorer | None" = None, precision: str = "auto") -> "Scorer":
    """A packaged, saved or hub coherence model, or a language model, which always runs in float32."""
    return _once(_load_scorer, model, SCORER, precision)


def word_model(model: Any = None, precision: str = "auto") -> Any:
    """A `BagBart`, or an incremental language model: GPT-2, Llama, or the n-grams in an ARPA file."""
    return _once(_load_word_model, model, WORD_ORDERER, precision)


def is_calibrated(model: "Name | Scorer | None") -> bool:
    """Whether this names the one scorer whose scores we can put on a scale from 0 to 1."""
    if isinstance(model, str | Path):
        return packaged.folder(model).resolve() == packaged.folder(SCORER).resolve()
    return model is None
