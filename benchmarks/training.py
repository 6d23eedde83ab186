"""What each saving in Re-BART's training step is worth, added one at a time, on `abc` with the pointer head.

python benchmarks/training.py     (on an idle machine)
"""

from typing import Any

from reorderlib import data, devices, sentences, training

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

if __name__ == "__main__":
    # One epoch, so that every variant sees the same documents.
    documents = [d.sentences for d in data.cut(data.load("abc", "train"), 3, 8, spread=True)[: 8 * STEPS]]
    chosen: dict[str, Any] = {"train_embeddings": True, "sorted": False, "precision": "float32"}
    first = None
    for name, change in SAVINGS.items():
        chosen |= change
        settings = {key: value for key, value in chosen.items() if key not in ("sorted", "precision")}
        model = sentences.ReBart(
            "facebook/bart-base", sentences.Settings("pointer", max_sentence_tokens=32, **settings)
        )
        length = (lambda x, model=model: len(model.marking(x).ids)) if chosen["sorted"] else None
        training.train(model, [d[:2] for d in documents], training.Recipe(1, precision=chosen["precision"]))
        curve = training.train(model, documents, training.Recipe(STEPS, precision=chosen["precision"]), length=length)
        seconds = curve["seconds"].iloc[-1]
        first = first or seconds
        print(f"{name}: {seconds / STEPS:.2f} s a step, {first / seconds:.2f}x")
