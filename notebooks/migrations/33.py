"""How release 0.1 stored notebook 33's results. See `reorderlib/lab/cache/migration.py`."""

from reorderlib import data


def tested(sentences, **settings):
    return {"sentences": list(map(data.Tagged, sentences)), **settings}


def trained_on(nb):
    return {"train": data.load_tagged(nb.parameters["corpus"], "train")}


def at_random(nb, sentences):
    return "33_random-order_*", tested(sentences)


def counting_only(nb, sentences, train, beam, score_end):
    return "33_n-gram*", tested(sentences, beam=beam, score_end=score_end) | trained_on(nb)


def pretrained_only(nb, sentences, model, home_text, beam, score_end, precision):
    settings = tested(sentences, model=model, beam=beam, score_end=score_end, at_home=home_text is not None)
    return "33_*", settings if home_text is None else settings | trained_on(nb)


def reading_the_bag(nb, sentences, model, beam, precision):
    return "33_BART-reading-the-bag_*", tested(sentences, model=model, beam=beam)
