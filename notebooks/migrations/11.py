"""How release 0.1 stored notebook 11's results. See `reorderlib/lab/cache/migration.py`."""


def predict_at_every_degree(nb, model, documents, precision, seed):
    return "11_*", {"model": model.folder, "documents": documents, "seed": seed}
