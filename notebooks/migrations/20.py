"""Where release 0.1 stored the results of notebook 20's steps. See `reorderlib/lab/cache/migration.py`."""

from reorderlib.lab.cache.conditions import stem


def take_test(nb, kind, model, documents, n_shuffles, block_sizes, precision, seed, options):
    settings = {"model": model, "documents": documents, "shuffles": [n_shuffles, block_sizes, seed], **options}
    return f"{stem('20', [model])}_*", settings


def test_layouts(nb, model, documents, precision, seed):
    return stem("20", [model, "layouts"]), {"model": model, "documents": documents, "seed": seed}
