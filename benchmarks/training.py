"""What makes Re-BART's training fast, with bart-base and the pointer head. Run it on an idle machine.

python benchmarks/training.py steps      what each saving in the step is worth, added one at a time
python benchmarks/training.py tau        how soon an adapter and full fine-tuning reach the same dev tau
python benchmarks/training.py profile    which operations an adapter's step spends its time in
python benchmarks/training.py peft       an adapter's step with our layers, and with PEFT's own
"""

import argparse
import statistics
from typing import Any

import peft
import torch

from reorderlib import data, devices, sentences, training

BACKBONE = "facebook/bart-base"
STEPS = 4  # after one to warm up
SAVINGS: dict[str, dict[str, Any]] = {
    "everything trained, float32, unsorted batches": {},
    "+ embeddings and 2 encoder layers frozen, 2 decoder layers": {
        "train_embeddings": False,
        "frozen_layers": 2,
        "decoder_layers": 2,
    },
    "+ batches of similar length": {"sorted": True},
    f"+ precision 'auto' ({devices.resolve_precision('auto')} here)": {"precision": "auto"},
}
#: Adapter rank and learning rate. Neither rate was tuned.
METHODS = {"full fine-tuning": (None, 1e-4), "adapter": (16, 6e-4)}


def savings() -> None:
    # One epoch, so that every variant sees the same documents.
    documents = [d.sentences for d in data.cut(data.load("abc", "train"), 3, 8, spread=True)[: 8 * STEPS]]
    chosen: dict[str, Any] = {"train_embeddings": True, "sorted": False, "precision": "float32"}
    first = None
    for name, change in SAVINGS.items():
        chosen |= change
        settings = {key: value for key, value in chosen.items() if key not in ("sorted", "precision")}
        model = sentences.ReBart(BACKBONE, sentences.Settings("pointer", max_sentence_tokens=32, **settings))
        length = (lambda x, model=model: len(model.marking(x).ids)) if chosen["sorted"] else None
        training.train(model, [d[:2] for d in documents], training.Recipe(1, precision=chosen["precision"]))
        curve = training.train(model, documents, training.Recipe(STEPS, precision=chosen["precision"]), length=length)
        seconds = curve["seconds"].iloc[-1]
        first = first or seconds
        print(f"{name}: {seconds / STEPS:.2f} s a step, {first / seconds:.2f}x")


def time_to_tau() -> None:
    """Both methods train the same layers on the same batches. Time spent on the dev split is not counted."""
    train, dev = data.load("rocstories", "train"), data.load("rocstories", "dev", limit=200)
    curves = {}
    for name, (rank, rate) in METHODS.items():
        settings = sentences.Settings("pointer", decoder_layers=2, frozen_layers=2, adapter_rank=rank)
        recipe = training.Recipe(100, batch_size=8, learning_rate=rate, evaluations=10)
        curves[name] = sentences.ReBart(BACKBONE, settings).fit(train, recipe, dev=dev)
        print(name, curves[name].round(3).to_string(index=False), sep="\n")
    # Where curves flatten, noise decides which crosses a level first. So report several levels, fixed in advance.
    for level in (0.5, 0.6, 0.65, 0.7):
        full, adapter = (curve["seconds"][curve["tau"] >= level].min() for curve in curves.values())
        print(f"tau {level}: {full:.0f} s in full, {adapter:.0f} s with an adapter, {full / adapter:.2f}x")


def profile() -> None:
    """The paper's head, as the packaged models are trained."""
    documents = data.load("rocstories", "train", limit=8 * STEPS)
    model = sentences.ReBart(BACKBONE, sentences.Settings("marker", adapter_rank=16))
    model.fit(documents, training.Recipe(1))
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profiler:
        model.fit(documents, training.Recipe(STEPS))
    times = {event.key: event.self_cpu_time_total for event in profiler.key_averages()}
    for name in sorted(times, key=lambda name: -times[name])[:10]:
        print(f"{times[name] / sum(times.values()):6.1%}  {name}")


def against_peft() -> None:
    """The two take turns on the same batches, so that a change in the machine's load falls on both."""
    documents = data.load("rocstories", "train", limit=8 * STEPS)
    settings = sentences.Settings("marker", adapter_rank=16)
    models = {name: sentences.ReBart(BACKBONE, settings) for name in ("ours", "PEFT")}
    for layer in models["PEFT"].modules():
        if hasattr(layer, "lora_A"):
            layer.__class__ = peft.tuners.lora.Linear
    for precision in dict.fromkeys(["float32", devices.resolve_precision("auto")]):
        recipe, seconds = training.Recipe(STEPS, precision=precision), {name: [] for name in models}
        for _ in range(4):
            for name, model in models.items():
                seconds[name].append(model.fit(documents, recipe)["seconds"].iloc[-1] / STEPS)
        ours, theirs = (statistics.median(times[1:]) for times in seconds.values())  # the first turn warms up
        print(f"{precision}: {theirs:.2f} s a step with PEFT's layers, {ours:.2f} s with ours, {theirs / ours:.2f}x")


if __name__ == "__main__":
    parts = {"steps": savings, "tau": time_to_tau, "profile": profile, "peft": against_peft}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts, default="steps")
    parts[parser.parse_args().part]()
