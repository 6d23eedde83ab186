"""How release 0.1 stored notebook 60's results. See `reorderlib/lab/cache/migration.py`."""


def score(nb, model, texts, in_order_share, beam_size, precision):
    return "60_*", {"model": model, "texts": texts, "in_order_share": in_order_share, "beam_size": beam_size}
