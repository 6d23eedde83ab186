"""Where release 0.1 stored the results of notebook 22's steps. See `reorderlib/lab/cache/migration.py`."""

from pathlib import Path

from reorderlib import data
from reorderlib.lab.cache.conditions import stem

SYSTEMS = {
    "GenerativeGrid": "entity grid",
    "GenerativeExtendedGrid": "generative extended grid",
    "EntityGrid": "ranking grid",
    "ExtendedEntityGrid": "extended ranking grid",
}


def _tables(system, settings, tables=("curve", "tests")):
    return {table: (f"{stem('22', [system])}_*{table}", settings) for table in tables}


def _on_text(train, dev, test, block_sizes, seed):
    home, away = test["same domain"], test["other domain"]
    return {"train": train, "dev": dev, "home": home, "away": away, "blocks": block_sizes, "seed": seed}


def _learned_from(nb):
    """The training and dev passages, which were in the key even of a scorer that read neither."""
    from reorderlib import coherence, seeds

    corpus, texts, (fewest, most) = (nb.parameters[name] for name in ("corpus", "texts", "lengths"))
    train, dev = (
        [d for name in [corpus, *texts["more_corpora"]] for d in data.load(name, s)] for s in ("train", "dev")
    )
    tested = data.load(corpus, "test") + [d for name in texts["tested_corpora"] for d in data.load(name)]
    tested += data.load(texts["other_corpus"], "test" if texts["other_corpus"] == corpus else None)
    later = [data.Document(f"{d.id}#{k}", d.sentences[k : k + most]) for d in dev for k in range(1, len(d), most)]
    dev = sorted(data.cut(later, fewest, most), key=lambda passage: seeds.derive(passage.id))[:150]
    return coherence.unseen(data.passages(train, fewest, most, step=2), tested), dev


def count_grids(nb, kind, train, dev, test, n_shuffles):
    settings = {"train": train, "dev": dev, "test": test, "n_shuffles": n_shuffles, "seed": nb.parameters["seed"]}
    return _tables(SYSTEMS[kind.__name__], settings) if kind.__name__ in SYSTEMS else None


def train_grid(nb, system, options, recipe, seed, train, dev, test, n_shuffles):
    if "lexical" in system:
        others = {name: value for name, value in options.items() if name != "vectors"}
        recipe = [recipe, others, options["vectors"] or nb.parameters["baselines"]["vector_model"]]
    settings = {"train": train, "dev": dev, "test": test, "n_shuffles": n_shuffles, "seed": seed, "recipe": recipe}
    return _tables(system, settings)


def train_classifier(nb, encoder, settings, recipe, train, dev, test, block_sizes, precision, seed):
    own = {"encoder": encoder, "settings": settings, "recipe": recipe}
    return _tables(f"{Path(encoder).name}, fine-tuned", _on_text(train, dev, test, block_sizes, seed) | own)


def train_unc(nb, vectors, recipe, train, dev, test, block_sizes, precision, seed):
    return _tables("UNC", _on_text(train, dev, test, block_sizes, seed) | {"vectors": vectors, "recipe": recipe})


def test_zero_shot(nb, model, test, block_sizes, precision, seed):
    settings = _on_text(*_learned_from(nb), test, block_sizes, seed) | {"source": model}
    return _tables(f"{Path(model).name}, zero-shot", settings, ["tests"])


def train_ranker(nb, kind, tagged, train, test, block_sizes, precision, seed):
    source = nb.parameters["texts"]["tagged_corpus"]
    if kind.__name__ not in SYSTEMS or tagged != data.load_tagged(source, "train"):
        return None
    _, dev = _learned_from(nb)
    settings = _on_text(train, dev, test, block_sizes, seed) | {"source": source}
    return _tables(SYSTEMS[kind.__name__], settings, ["tests"])
