"""How release 0.1 stored notebook 10's results. See `reorderlib/lab/cache/migration.py`."""

from reorderlib import packaged
from reorderlib.lab.cache import keys, migration


def made_from(start, head, settings, recipe, train, dev, precision, seed):
    if isinstance(start, keys.Model):  # a warm start
        start = migration.describe(made_from(**start.arguments))
    return {"start": start, "settings": settings, "recipe": recipe, "seed": seed, "train": train, "dev": dev}


def train_head(nb, **arguments):
    return f"10_curve_*_{arguments['head']}", made_from(**arguments)


def predict(nb, model, documents, precision, seed, beam_size):
    test = {"test": documents, "beam_size": beam_size, "seed": seed}
    if isinstance(model, keys.Model):
        return f"10_test_*_{model.arguments['head']}", made_from(**model.arguments) | test
    return "10_test_*_packaged", {"model": packaged.folder(model)} | test
