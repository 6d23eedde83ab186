"""How release 0.1 stored notebook 12's results. See `reorderlib/lab/cache/migration.py`."""


def predict(nb, model, documents, precision, seed, beam_size):
    if isinstance(model, str):  # the test of the packaged model, which release 0.1 left to notebook 10
        return None
    whole = [document for document in documents if len(document) == len(documents[-1])]
    return "12_*", {"model": model.folder, "documents": whole, "seed": seed}
