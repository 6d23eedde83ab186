"""Where release 0.1 stored the results of notebook 32's steps. See `reorderlib/lab/cache/migration.py`."""

from reorderlib.lab.cache.conditions import stem


def cross_validate(nb, name, entrant, options, task, sentences, folds, n_test, seed):
    used = {"corpus": sentences, "folds": folds["count"], "n_dev": folds["n_dev"], "n_test": n_test, "seed": seed}
    used["extra"] = options.get("extra", [])
    used |= {key: options[key] for key in ("beam_size", "epochs", "lstm", "recipe", "extra_recipe") if key in options}
    if "wide" in options:
        used |= {"wide_beam": options["wide"]["beam_size"], "n_wide": options["wide"]["n_test"]}
    if "model" in options:  # its beam size is in its name
        used |= {"model": options["model"], "n": options["n_test"]}
    tables = ["answers", "curve"] if "epochs" in options or "recipe" in options else ["answers"]
    return {table: (stem("32", [task, name, table]), used) for table in tables}
