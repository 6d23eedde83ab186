"""Where release 0.1 stored the results of notebook 31's steps. See `reorderlib/lab/cache/migration.py`."""

from reorderlib import data
from reorderlib.lab.cache.conditions import stem


def _grid(part, task, train, dev, settings, recipe, precision, seed, extra, extra_recipe):
    run = f"{task}, extra text" if extra else task
    texts = {"train": train, "dev": dev, "more": list(extra), "extra": extra_recipe if extra else []}
    return stem("31", ["grid", run, f"seed {seed}", part]), {"lstm": settings, "recipe": recipe, **texts}


def _second(nb, part, task, train, dev, settings, recipe, precision, seed, extra, extra_recipe):
    corpus = nb.parameters["second_corpus"]
    if task or extra or [train, dev] != [data.load_tagged(corpus, split) for split in ("train", "dev")]:
        return None
    used = {"corpus": data.load_tagged(corpus), "lstm": settings, "recipe": recipe, "seed": seed}
    return stem("31", [corpus, part]), used


def train_lstm(nb, **arguments):
    return _grid("curve", **arguments) if arguments["task"] else _second(nb, "curve", **arguments)


def with_lstm(nb, trained, task, train, test, searches, precision, seed):
    beams, usual, sizes = (nb.parameters[name] for name in ("beams", "usual_beam", "n_lstm_test"))
    costs = [True] if trained.arguments["extra"] else [True, False]
    grid = [(beam, cost, sizes["usual_beam" if beam == usual else "other_beams"]) for beam in beams for cost in costs]
    if (searches, task, train) != (grid, trained.arguments["task"], trained.arguments["train"]):
        return None
    name, used = _grid("answers", **trained.arguments)
    return name, used | {"test": test, "beams": beams, "usual": [usual, sizes["usual_beam"]], "n": sizes["other_beams"]}


def both_models(nb, trained, train, test, n, beam, precision):
    found = _second(nb, "answers", **trained.arguments)
    same = train == trained.arguments["train"] and test == data.load_tagged(nb.parameters["second_corpus"], "test")
    return (found[0], found[1] | {"n": n, "beam": beam}) if found and same else None
