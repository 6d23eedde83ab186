"""How release 0.1 stored notebook 61's results. See `reorderlib/lab/cache/migration.py`."""

from pathlib import Path

from reorderlib import data
from reorderlib.lab.cache import conditions


def take_test(nb, model, name, limit, split, precision):
    if Path(name).expanduser().exists():  # the old key knew a file by its name alone, and it may have changed
        return None
    return conditions.stem("61", [name]), {"model": model, "split": split, "limit": limit}


def test_faults(nb, model, pairs, precision):
    texts = [data.Document(pair.id, pair.pos + pair.neg) for pair in pairs]
    return "61_faults", {"model": model, "split": nb.parameters["split"], "texts": texts}


def test_lengths(nb, model, texts, prefixes, precision):
    return "61_lengths", {"model": model, "split": nb.parameters["split"], "texts": texts, "prefixes": prefixes}
