"""The tests of a coherence scorer, each with a small dev part that may guide training and a test part that may not."""

from pathlib import Path

from reorderlib import data, seeds
from reorderlib.coherence.negatives import make_pairs
from reorderlib.data.pairs import PAIR_SETS
from reorderlib.documents import Document, Pair

MADE_HERE = ("permuted wsj", "permuted wsj openings", "intruded news")
NAMES = (*MADE_HERE, "summeval", "lmvlm", "insted-wiki", "storycloze", "probes")
#: The first sources of these sets are their dev part. The other published sets have none.
DEV_SOURCES = {"summeval": 10, "insted-wiki": 150, "storycloze": 200}
DEV_PASSAGES = 150  # the first of `wsj`'s train split; the articles that they come from are its dev part
PASSAGE = 5  # sentences

#: Pairs, by their number in the whole set.
Numbered = dict[int, Pair]


def source(pair: Pair) -> str:
    """The article or story that a pair comes from. Pairs of one source are not independent."""
    return pair.id.partition("#")[0]


def _sources(pairs: Numbered) -> list[str]:
    return list(dict.fromkeys(map(source, pairs.values())))


def _passages(documents: list[Document]) -> list[Document]:
    """Runs of whole sentences from anywhere in the documents."""
    return [d for d in data.passages(documents, PASSAGE, PASSAGE) if len(set(d.sentences)) > 1]


def _made_here(name: str, split: str) -> Numbered:
    if name == "intruded news":
        return dict(enumerate(make_pairs(_passages(data.load("abc", split)), "intruded")))
    articles = data.CORPORA["wsj"]()  # no scorer of ours trains on them, so all three splits can serve
    dev = set(map(source, make_pairs(_passages(articles["train"])[:DEV_PASSAGES])))
    pairs = enumerate(make_pairs(_passages([article for part in articles.values() for article in part])))
    in_split = {k: pair for k, pair in pairs if (source(pair) in dev) == (split == "dev")}
    # A news story's lead is easy to find, so openings would flatter a scorer. They are a test of their own.
    return {k: pair for k, pair in in_split.items() if pair.id.endswith("#0") == name.endswith("openings")}


def _published(name: str | Path, split: str) -> Numbered:
    pairs = dict(enumerate(data.load_pairs(name)))
    dev = set(_sources(pairs)[: DEV_SOURCES.get(str(name), 0)])
    if split == "dev" and not dev:
        raise ValueError(f"{name} has no dev part; these have: {', '.join([*MADE_HERE, *DEV_SOURCES])}")
    return {k: pair for k, pair in pairs.items() if (source(pair) in dev) == (split == "dev")}


def sample(pairs: Numbered, limit: int | None) -> Numbered:
    """All the pairs of `limit` random sources. A smaller sample is a part of every larger one."""
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise ValueError(f"limit must be a whole number of at least 1, or None, not {limit!r}")
    kept = set(sorted(_sources(pairs), key=seeds.derive)[:limit])
    return {k: pair for k, pair in pairs.items() if source(pair) in kept}


def load(name: str | Path, split: str = "test", limit: int | None = None) -> dict[str, Numbered]:
    """The tests that a name, or a file in the authors' format, stands for. That is one, but eight for "probes"."""
    if split not in ("dev", "test"):
        raise ValueError(f"split must be 'dev' or 'test', not {split!r}")
    if name in MADE_HERE:
        return {str(name): sample(_made_here(str(name), split), limit)}
    if name not in PAIR_SETS:
        data.corpora.existing_path(name, [*MADE_HERE, *PAIR_SETS])
    pairs = _published(name, split)
    if name != "probes":
        return {Path(name).name: sample(pairs, limit)}
    probes: dict[str, Numbered] = {}
    for k, pair in pairs.items():
        probes.setdefault(f"probes/{pair.id.partition('/')[0]}", {})[k] = pair
    return {probe: sample(numbered, limit) for probe, numbered in probes.items()}
