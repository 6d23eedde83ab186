"""Finding and loading Hugging Face models by hub name, folder, `packaged:<name>` or `tiny:<architecture>`."""

import contextlib
import inspect
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reorderlib import checks, packaged, progress, seeds, storage
from reorderlib.errors import Unavailable
from reorderlib.models import backbones, hub

log = logging.getLogger(__name__)
_LIKE_ROBERTA = ("camembert", "data2vec-text", "ibert", "longformer", "luke", "mpnet", "xmod")


def adapter_record(folder: Path) -> dict[str, Any]:
    """The `backbone` and `revision` of a saved adapter. Empty for any other folder."""
    backbone = backbones.read(folder)
    return {"backbone": backbone.name, "revision": backbone.revision} if backbone else {}


def _folder(name: str | Path, *, or_cached_main: bool = False) -> Path:
    """The folder that a name stands for, with its files checked."""
    if str(name).startswith("tiny:"):
        from reorderlib import tiny

        return tiny.build(str(name).removeprefix("tiny:"))
    storage.recover((folder := packaged.folder(name)).parent)
    if not folder.is_dir():
        folder = hub.fetch(str(name), or_cached_main=or_cached_main)
    if hub.origin(folder):
        hub.verify(folder)
    storage.check_model(folder)
    return folder


def locate_backbone(adapter: Path, backbone: backbones.Backbone) -> Path:
    """The folder of an adapter's backbone, at the revision that it was trained on."""
    if os.path.isabs(backbone.name) and not Path(backbone.name).is_dir():
        raise Unavailable(
            f"the adapter in {adapter} needs its backbone, which was the folder {backbone.name}. "
            f"If that has moved, give its new path or its hub name as {backbones.where_named(adapter)}"
        )
    pinned = backbone.revision and not Path(backbone.name).is_dir()
    # Another revision may stand in, since the adapter checks the backbone's weights and files.
    return _folder(f"{backbone.name}@{backbone.revision}" if pinned else backbone.name, or_cached_main=True)


def locate(name: str | Path) -> Path:
    """The folder of a model's files. A model that is already cached needs no network."""
    folder = _folder(name)
    if backbone := backbones.read(folder):
        locate_backbone(folder, backbone)  # an adapter is of no use without that
    elif (folder / storage.PEFT_FILE).is_file():
        if (folder / storage.MODEL_FILE).is_file():
            raise ValueError(f"{folder / storage.BACKBONE_FILE} is missing; restore it")
        raise ValueError(
            f"{name} holds a PEFT adapter that reorderlib did not save. Merge it into its base model with PEFT's "
            "merge_and_unload(), and save the result and its tokenizer in a new folder"
        )
    elif not (folder / "config.json").is_file():
        raise Unavailable(f"the folder {folder} is not a Hugging Face model: it has no config.json")
    return folder


def saved_model(name: str | Path, kind: str) -> Path:
    """The folder of a model of this kind that `save` wrote, by its path, its packaged name or its hub name."""
    storage.recover((folder := packaged.folder(name)).parent)
    if isinstance(name, str) and hub.is_name(name):
        folder = _folder(name)
    storage.model_settings(folder, kind)
    return folder


def own_settings(folder: Path, kind: str) -> dict[str, Any]:
    """The settings of the model of this kind that is saved in a folder. Empty for any other folder."""
    file = folder / storage.MODEL_FILE
    is_of_kind = file.is_file() and storage.read_object(file).get("kind") == kind
    return storage.model_settings(folder, kind) if is_of_kind else {}


def quiet() -> contextlib.AbstractContextManager[None]:
    """Hide transformers' progress bars and load reports; `load_model` raises on what matters in them."""
    return progress.without_transformers_reports()


def load_config(name: str | Path) -> Any:
    """A model's configuration."""
    from transformers import AutoConfig

    folder = locate(name)  # before `quiet`, which would hide a download's progress
    with quiet():
        return AutoConfig.from_pretrained(folder)


def is_masked(config: Any) -> bool:
    """Whether a model is a masked language model. Its tokenizer cannot tell: some causal ones have a mask token."""
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    return type(config) in MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)


def load_tokenizer(name: str | Path) -> Any:
    """A model's tokenizer."""
    from transformers import AutoTokenizer

    folder = locate(name)
    ours = (folder / storage.MODEL_FILE).exists()
    try:
        with quiet():
            tokenizer = AutoTokenizer.from_pretrained(folder)
    except (ImportError, OSError, TypeError, ValueError) as error:
        if (folder / "tokenizer.json").exists():
            raise
        if any(folder.glob("*.model")):
            needs = "which takes `pip install sentencepiece protobuf`"
            raise ValueError(f"{folder} has only a SentencePiece tokenizer, {needs} ({error})") from error
        raise ValueError(f"{folder} has no tokenizer.json, nor another usable tokenizer; restore it") from error
    # Without its files, transformers makes a tokenizer that knows no word, and says nothing.
    too_few = len(tokenizer) < getattr(load_config(folder), "vocab_size", 0) / 10
    if too_few and not (folder / "tokenizer.json").exists():
        raise ValueError(f"{folder} has no tokenizer.json, nor another vocabulary; restore it")
    if ours and not (folder / "tokenizer_config.json").exists():
        raise ValueError(f"{folder / 'tokenizer_config.json'} is missing; restore it")
    return tokenizer


def load_model(
    auto_class: Any, name: str | Path, *, dropout: float | None = None, attention: str | None = None, **overrides: Any
) -> Any:
    """A model in float32. `overrides` change its configuration, and `dropout` sets every dropout rate in it."""
    import torch
    from transformers.activations import NewGELUActivation

    folder = locate(name)
    config = load_config(folder)
    if dropout is not None:
        rates = (k for k, v in config.to_dict().items() if ("dropout" in k or "pdrop" in k) and isinstance(v, float))
        overrides |= dict.fromkeys(rates, dropout)
    config.update(overrides)
    with quiet():
        model, report = auto_class.from_pretrained(
            folder, config=config, dtype=torch.float32, attn_implementation=attention, output_loading_info=True
        )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"{name} is not a trained {type(model).__name__}: {missing[0]} would be left random")
    for key, layer in list(model.named_modules()):
        if isinstance(layer, NewGELUActivation):  # the same function, in one pass instead of eight
            model.set_submodule(key, torch.nn.GELU(approximate="tanh"))
    for p in model.parameters():  # a file from TensorFlow holds transposed weights, which fused Adam resumes wrongly
        p.data = p.data.contiguous()
    weights = {key: p.detach() for key, p in model.named_parameters() if "pooler" not in key}  # it may be random
    # With no checksum to go by, a zeroed stretch of the file still shows: training leaves no matrix all zero.
    unchecked = (folder / storage.MODEL_FILE).exists() and not storage.checksums(folder)
    for key, p in weights.items() if unchecked else ():
        if p.dim() == 2 and "token_type" not in key and not p.any():
            raise ValueError(f"{folder / 'model.safetensors'} is damaged ({key} is all zeros); restore it")
    # A sample of each tensor tells one pretrained network from another, for checkpoints.
    model.origin = seeds.derive(dropout, *(p.flatten()[:16].tolist() for p in weights.values()))
    return model


def max_length(config: Any, tokenizer: Any) -> int:
    """The most tokens that a model takes at once; huge if it has no limit."""
    positions = getattr(config, "max_position_embeddings", None) or -1
    if "roberta" in config.model_type or config.model_type in _LIKE_ROBERTA:  # positions start after the padding index
        positions -= config.pad_token_id + 1
    return int(positions if positions > 0 else min(tokenizer.model_max_length, 2**31))


def tokenize(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    """Token ids with no special tokens: a `</s>` or `<mask>` in the text is spelled out like any other text."""
    checks.is_list(texts, "the texts")
    if not (texts := list(texts)):
        return []
    rows: list[list[int]] = tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)[
        "input_ids"
    ]
    # SentencePiece vocabularies match their special tokens even so; a space breaks the match.
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    for k, row in enumerate(rows):
        if found := special.intersection(row):
            text = texts[k]
            for token in tokenizer.convert_ids_to_tokens(sorted(found)):
                text = text.replace(token, f"{token[0]} {token[1:]}")
            rows[k] = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    return rows


def special_ends(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The special tokens that the model expects before a text and after it."""
    marked = tokenizer("a", return_special_tokens_mask=True)
    ids, special = marked["input_ids"], marked["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def shorten_evenly(sentences: list[list[int]], budget: int, longest: int | None = None) -> list[list[int]]:
    """Cut every sentence to one length, the greatest (up to `longest`) at which all fit in `budget` tokens."""
    low, high = 0, min(max(map(len, sentences), default=0), longest or budget)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if sum(min(len(s), middle) for s in sentences) <= budget else (low, middle - 1)
    if low == 0 and any(sentences):
        raise ValueError(f"{len(sentences)} sentences do not fit the model's input even at one token each")
    return [sentence[:low] for sentence in sentences]


def report_shortened(
    count: int, total: int, max_tokens: int | None, max_sentence_tokens: int | None, text: str = "document"
) -> None:
    """Give notice of the documents whose sentences were shortened, if there are any."""
    if count:
        units = {f"a {text}": max_tokens, "a sentence": max_sentence_tokens}
        limits = ", ".join(f"{limit} tokens {unit}" for unit, limit in units.items() if limit)
        where = f"{count} of {total} {text}s" if total > 1 else f"a {text}"
        log.warning(f"Sentences were shortened in {where} (limit: {limits}).")


def document_tokens(
    tokenizer: Any,
    documents: Sequence[Sequence[str]],
    max_tokens: int,
    max_sentence_tokens: int | None,
    notice: bool,
    text: str = "document",
) -> list[list[int]]:
    """Each document as one input: its sentences, shortened evenly if need be, between the special tokens."""
    (opening, closing), rows, shortened = special_ends(tokenizer), [], 0
    for sentences in checks.as_lists(documents, "the documents"):
        whole = tokenize(tokenizer, [f" {sentence}" for sentence in sentences])
        kept = shorten_evenly(whole, max_tokens - len(opening + closing), max_sentence_tokens)
        rows.append([*opening, *(token for sentence in kept for token in sentence), *closing])
        shortened += kept != whole
    if notice:
        report_shortened(shortened, len(rows), max_tokens, max_sentence_tokens, text)
    return rows


def cache_name(model: Any) -> str:
    """What the model's argument and output call the key-value cache. Transformers renamed it within version 5."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
