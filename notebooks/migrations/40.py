"""The names and settings under which release 0.1 stored notebook 40's results."""


def _settings(encoder, settings, objective, recipe, train, dev, n_watched, precision, seed, layer_only):
    plan = {"encoder": encoder, "objective": objective, "recipe": recipe, "seed": seed}
    if layer_only:
        plan["layer_only"] = True
    return plan | {"settings": settings, "train": train, "dev": dev, "n_watched": n_watched}


def train_coherence(nb, **arguments):
    return f"40_*_seed-{arguments['seed']}_curve", _settings(**arguments)


def take_test(nb, model, documents, precision):
    return f"40_*_seed-{model.arguments['seed']}_test", _settings(**model.arguments) | {"test": documents}
