"""How release 0.1 stored notebook 15's results. See `reorderlib/lab/cache/migration.py`."""


def measure_attention(nb, model, shuffled):
    return "15_*", {"model": model.folder, "documents": shuffled}
