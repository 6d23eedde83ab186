"""Tiny untrained models of each architecture, built on the spot. They exercise code paths, and know nothing."""

import re
from pathlib import Path
from typing import Any

from filelock import FileLock

from reorderlib import progress, storage
from reorderlib.data.downloads import cache_folder

VERSION = 1  # part of the folder's name: raise it when what is built changes
_SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
_BERT = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
_BART = {
    f"{side}_{k}": v
    for side in ("encoder", "decoder")
    for k, v in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 64))
}
#: For each: transformers' class, where the special tokens go, and the sizes.
ARCHITECTURES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "bart": ("AutoModelForSeq2SeqLM", "<s> $A </s>", {"d_model": 32, "init_std": 0.1, **_BART}),
    "t5": (
        "AutoModelForSeq2SeqLM",
        "$A </s>",
        {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 1},
    ),
    "gpt2": ("AutoModelForCausalLM", "$A", {"n_embd": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.2}),
    "llama": ("AutoModelForCausalLM", "$A", {**_BERT, "num_key_value_heads": 1, "initializer_range": 0.2}),
    "bert": ("AutoModelForMaskedLM", "<s> $A </s>", {**_BERT, "initializer_range": 0.2}),
    "roberta": (
        "AutoModelForMaskedLM",
        "<s> $A </s>",
        {**_BERT, "initializer_range": 0.2, "max_position_embeddings": 514},
    ),
    "xlnet": (
        "AutoModel",
        "$A </s> <s>",
        {"d_model": 32, "n_layer": 2, "n_head": 2, "d_head": 16, "d_inner": 64, "initializer_range": 0.2},
    ),
}


def _tokenizer(template: str) -> Any:
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    text = Path(__file__).with_name("data").joinpath("sample.txt").read_text(encoding="utf-8")
    numerals = " ".join(map(str, range(64)))  # Re-BART needs each as one token
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet, special = pre_tokenizers.ByteLevel.alphabet(), list(_SPECIAL.values())
    trainer = trainers.BpeTrainer(
        vocab_size=1200, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([re.sub(r"\s+", " ", text), *[f" {numerals}"] * 50], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 0), ("</s>", 2)])
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **_SPECIAL)


def build(architecture: str) -> Path:
    """The folder of a tiny model, the same every time."""
    if architecture not in ARCHITECTURES:
        raise ValueError(f"there is no tiny:{architecture}; there are {', '.join(ARCHITECTURES)}")
    folder = cache_folder() / f"tiny-{VERSION}" / architecture
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            import torch
            import transformers

            auto_class, template, sizes = ARCHITECTURES[architecture]
            tokenizer, ids = _tokenizer(template), {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
            with (
                torch.random.fork_rng(devices=[]),
                progress.without_transformers_reports(),
                storage.replacing(folder) as temporary,
            ):
                torch.manual_seed(0)
                config = transformers.AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **ids, **sizes)
                getattr(transformers, auto_class).from_config(config).save_pretrained(temporary)
                tokenizer.save_pretrained(temporary)
                storage.follow_umask(temporary)
    return folder
