"""The names and settings under which release 0.1 stored notebook 42's results."""


def branch(nb, start, objective, recipe, train, max_sentence_tokens, held_out, pair_sets, split, precision, seed):
    first_loss = nb.read("40_curves").query("system == 'pairwise'").loss.dropna().iloc[0]  # it stood for `start`
    return f"42_*seed-{seed}", {
        "start": round(first_loss, 5),
        "objective": objective,
        "recipe": recipe,
        "train": train,
        "tests": [nb.parameters["corpus"], split, nb.parameters["n_test"], *pair_sets],
        "max_sentence_tokens": max_sentence_tokens,
    }
