"""Held-out passages for `drafts.py`, each intact and damaged, and what the packaged models make of them.

The models' answers are kept in runs/drafts/, a file for each kind of text, so that an interrupted run goes on.
"""

import functools
import json
from pathlib import Path

from reorderlib import data, permutations, seeds, storage
from reorderlib.coherence import negatives
from reorderlib.lab.cache import keys
from reorderlib.own_text import evidence
from reorderlib.own_text.loading import ORDERER, SCORER, orderer, scorer

#: For each kind of text, its corpus and whether the passage is taken from within a document.
KINDS = {
    "stories": ("rocstories", False),
    "news, openings": ("abc", False),
    "encyclopedia leads": ("wikipedia", False),
    "abstracts": ("acl", False),
    "news, mid-text": ("abc", True),
    "forum posts, mid-text": ("reddit-tifu", True),
    "film plots, mid-text": ("movie-plots", True),
}
PER_KIND = {"dev": 30, "test": 45}
LENGTHS = (4, 5, 6, 7)
#: Sound passages of other lengths, and how many of each kind, to see how often the rules raise a false alarm there.
OTHER_LENGTHS = {2: 20, 3: 20, 12: 8}
#: The score is calibrated on the same documents at every length, so only corpora of long ones will do.
LONG_CORPORA = ("abc", "wikipedia", "reddit-tifu", "movie-plots", "brown-fiction", "billsum")
PER_LONG_CORPUS = {"dev": 25, "test": 20}
SCORE_LENGTHS = {"dev": (2, 3, 4, 6, 12), "test": (3, 5, 12)}


def kept(name, compute):
    models = keys.digest(keys.plain([ORDERER, SCORER]))
    file = Path(__file__).parents[1] / "runs/drafts" / models / f"{name}.json"
    if not file.exists():
        storage.write_text(file, json.dumps(compute()))
    return json.loads(file.read_text())


def passage(document, n, mid_text):
    """n sentences, from the opening or from anywhere after the second sentence. None if there are too few."""
    starts = range(2, len(document) - n + 1) if mid_text else range(min(1, len(document) - n + 1))
    if not starts:
        return None
    start = seeds.generator("passage", document.id).choice(starts)
    found = document.sentences[start : start + n]
    return found if len(set(found)) == n else None


def passages(kind, split):
    """One passage from each of the first documents that have one, with each length in turn."""
    corpus, mid_text = KINDS[kind]
    documents, found = data.load(corpus, split), []
    for document in reversed(documents) if mid_text else documents:  # so that two kinds share no document
        n = LENGTHS[len(found) % len(LENGTHS)]
        if chosen := passage(document, min(n, 5) if corpus == "rocstories" else n, mid_text):
            found.append(data.Document(document.id, chosen))
    return found[: PER_KIND[split]], [document.sentences for document in documents]


def versions(document, others):
    """For each condition: the text, the order that restores it, and the sentences that a check may rightly name."""
    text, n, rng = document.sentences, len(document), seeds.generator("damage", document.id)
    origin, place = rng.sample(range(n), 2)
    move = list(evidence.moved(n, origin, place))
    culprits = [origin, place] if abs(origin - place) == 1 else [place]  # of two swapped neighbours, either has moved
    [shuffle] = permutations.distinct_shuffles(text, 1, rng.getrandbits(32))
    [intruded] = negatives.lookalike(text, 1, rng.getrandbits(32), [other for other in others if text[0] not in other])
    return {
        "in order": (text, list(range(n)), []),
        "one moved": (permutations.apply(move, text), permutations.invert(move), culprits),
        "shuffled": (permutations.apply(shuffle, text), permutations.invert(shuffle), []),
        "intruder": (intruded, list(range(n)), [k for k in range(n) if intruded[k] != text[k]]),
    }


def _damaged(kind, split):
    documents, others = passages(kind, split)
    return [(d.id, name, *version) for d in documents for name, version in versions(d, others).items()]


def _sound(kind, split):
    corpus, mid_text = KINDS[kind]
    documents, cases = data.load(corpus, split), []
    for n, count in OTHER_LENGTHS.items():
        found = [
            (d.id, text) for d in (documents[::-1] if mid_text else documents) if (text := passage(d, n, mid_text))
        ]
        cases += [(key, "in order", text, list(range(n)), []) for key, text in found[:count]]
    return cases


def _judge(cases_of, kind, split):
    cases = cases_of(kind, split)
    found = evidence.gather(orderer(), [data.Document(key, text) for key, _, text, *_ in cases])
    rows = []
    for (key, condition, text, gold, culprits), seen in zip(cases, found, strict=True):
        without_each = [text[:k] + text[k + 1 :] for k in range(len(text))]
        scores = [] if condition == "shuffled" or len(text) > max(LENGTHS) else scorer()([text, *without_each])
        about = {"kind": kind, "id": key, "condition": condition, "gold": gold, "culprits": culprits}
        rows.append(
            about | {"orders": list(seen.log_probabilities.items()), "likeness": seen.likeness, "scores": scores}
        )
    return rows


def drafts(split, other_lengths=False):
    """A row for each passage and condition. `scores` has the text's, and then the text's without each sentence."""
    name, cases_of = (f"{split} lengths", _sound) if other_lengths else (split, _damaged)
    rows = [row for kind in KINDS for row in kept(f"{name} {kind}", functools.partial(_judge, cases_of, kind, split))]
    for row in rows:
        row["evidence"] = evidence.Evidence({tuple(order): p for order, p in row["orders"]}, row["likeness"])
    return rows


def _score(corpus, split):
    documents = [document for document in data.load(corpus, split) if passage(document, 12, False)]
    rows = []
    for k, document in enumerate(documents[: PER_LONG_CORPUS[split]]):
        whole = passage(document, 12, k % 2) or passage(document, 12, False)
        for n in SCORE_LENGTHS[split]:
            rows.append({"corpus": corpus, "id": document.id, "n": n, "condition": "intact", "text": whole[:n]})
            if split == "test" and n == 5:
                [shuffled] = negatives.permuted(whole[:n], 1, seeds.derive(document.id))
                rows.append(rows[-1] | {"condition": "shuffled", "text": shuffled})
    scores = scorer()([row.pop("text") for row in rows])
    return [row | {"raw": score} for row, score in zip(rows, scores, strict=True)]


def scores(split):
    """A row for each passage and length, with its raw score."""
    return [
        row for name in LONG_CORPORA for row in kept(f"{split} scores {name}", functools.partial(_score, name, split))
    ]
