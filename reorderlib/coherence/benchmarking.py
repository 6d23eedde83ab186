"""Any scorer on the paper's tests, beside what a coin, the texts' lengths and other people's models get."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from reorderlib import checks, data, metrics, packaged, scorers, seeds, stats
from reorderlib.coherence import test_sets
from reorderlib.coherence.evaluation import evaluate
from reorderlib.data.pairs import summeval_pairs, summeval_peers
from reorderlib.documents import Pair, render
from reorderlib.errors import Unavailable
from reorderlib.scorers import Scorer
from reorderlib.stats import Estimate

log = logging.getLogger(__name__)

#: Names of test sets and paths of files; or pairs of one's own, by name.
Sets = Sequence[str | Path] | Mapping[str, Sequence[Pair]]
Rows = Iterator[tuple[str, Estimate]]


def coin(documents: list[list[str]]) -> list[float]:
    return [seeds.generator(0, *document).random() for document in documents]


def longer(documents: list[list[str]]) -> list[float]:
    return [len(render(document).split()) for document in documents]


def shorter(documents: list[list[str]]) -> list[float]:
    return [-words for words in longer(documents)]


def fewer_sentences(documents: list[list[str]]) -> list[float]:
    return [-len(document) for document in documents]


#: Scorers that read nothing. A result means something only above the best of these.
TRIVIAL: dict[str, Scorer] = {
    "coin": coin,
    "longer text": longer,
    "shorter text": shorter,
    "fewer sentences": fewer_sentences,
}
_SIDES = ("pos", "neg")


def _raters() -> pd.DataFrame:
    """For each pair of LMvLM, how many of the three lists of labels prefer `pos`."""
    return pd.DataFrame({"votes": np.sum(data.lmvlm_labels(), axis=0)})


def _ratings() -> pd.DataFrame:
    """For each pair of SummEval, which system wrote either summary, and how the experts rated it."""
    rows = [(better.system, better.rating, worse.system, worse.rating) for better, worse in summeval_pairs()]
    return pd.DataFrame(rows, columns=["pos_system", "pos_rating", "neg_system", "neg_rating"])


def _extra_sentences(pair: Pair) -> int:
    """How many more sentences the better text has than the worse one."""
    extra = len(pair.pos) - len(pair.neg)
    return extra if pair.pos_is_better else -extra


def _take_test(scorer: Scorer, name: str, numbered: test_sets.Numbered) -> pd.DataFrame:
    if not (pairs := list(numbered.values())):
        raise ValueError(f"the test set {name} has no pairs")
    rows = evaluate(scorer, pairs).assign(id=list(map(test_sets.source, pairs)), dataset=name, pair=list(numbered))
    rows["extra_sentences"] = list(map(_extra_sentences, pairs))
    return rows.assign(**{rule: evaluate(trivial, pairs)["correct"] for rule, trivial in TRIVIAL.items()})


def take_tests(
    scorer: Scorer, sets: Sets | None = None, *, limit: int | None = None, split: str = "test"
) -> pd.DataFrame:
    """`evaluate`'s record for each pair, with its `dataset` and its number there, and which trivial scorers are right.

    `extra_sentences` is the better text's number of sentences minus the other's.
    The records hold no text, and are all that `summarize` needs.
    """
    if isinstance(sets, Mapping):
        loaded = [{name: test_sets.sample(dict(enumerate(pairs)), limit)} for name, pairs in sets.items()]
        names: Sequence[str | Path | None] = [None] * len(sets)
    else:
        everything = test_sets.NAMES if split == "test" else [*test_sets.MADE_HERE, *test_sets.DEV_SOURCES]
        checks.is_list(names := everything if sets is None else sets, "the sets")
        loaded = [test_sets.load(name, split, limit) for name in names]  # so that a wrong name costs no scoring
    called = [name for tests in loaded for name in tests]
    if not called or len(set(called)) < len(called):
        raise ValueError(f"the test sets must be one or more, with different names, not {called}")
    records = []
    for given, tests in zip(names, loaded, strict=True):
        rows = pd.concat(_take_test(scorer, name, numbered) for name, numbered in tests.items())
        facts = {"lmvlm": _raters, "summeval": _ratings}.get(given) if isinstance(given, str) else None
        records.append(rows.join(facts(), on="pair") if facts else rows)
    return pd.concat(records, ignore_index=True)


def peers(records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The records that other people's scorers leave on the very same SummEval pairs, from their public scores."""
    if "pos_system" not in records:
        return {}
    pairs, found = records.dropna(subset="pos_system"), {}
    for peer, scores in summeval_peers().items():
        rows = pairs.copy()
        for side in _SIDES:
            rows[side] = [scores[summary] for summary in zip(rows["id"], rows[f"{side}_system"], strict=True)]
        rows["outcome"] = list(map(scorers.outcome, rows["pos"], rows["neg"]))
        found[peer] = rows.assign(correct=rows["outcome"] == "win")
    return found


def ties_halved(records: pd.DataFrame) -> dict[str, pd.Series]:
    """What each rule of length earns on each pair if a tie counts half, as if a coin broke it."""
    same_words = ~(records["longer text"] | records["shorter text"])
    ties = {"longer text": same_words, "shorter text": same_words, "fewer sentences": records["extra_sentences"] == 0}
    return {f"{rule}, ties halved": records[rule].astype(float).mask(tied, 0.5) for rule, tied in ties.items()}


def _share(rows: pd.DataFrame, wins: pd.Series) -> Estimate:
    by_source = wins.astype(float).groupby(rows["id"])
    return stats.share(by_source.sum(), by_source.size())


def _alpha(rows: pd.DataFrame, prefers_pos: pd.Series) -> Estimate:
    """The paper's measure for LMvLM: Krippendorff's alpha, with the scorer as a fourth rater."""
    raters = np.column_stack([*(rows["votes"] > k for k in range(3)), prefers_pos])
    return stats.bootstrap_statistic(lambda drawn: metrics.krippendorff_alpha(drawn.T.tolist()), raters)


def _agreement(rows: pd.DataFrame) -> Rows:
    yield "alpha", _alpha(rows, rows["outcome"] == "win")
    majority_prefers_pos = rows["votes"] >= 2
    yield "alpha: coin", _alpha(rows, rows["coin"] == majority_prefers_pos)  # the raters alone lift it far above 0


def _kendall(scores: np.ndarray, ratings: np.ndarray) -> float:
    """Kendall's tau-b, which allows for ties. Scores that are all equal say nothing, and get 0."""
    by_score, by_rating = (np.sign(values[:, None] - values) for values in (scores, ratings))
    untied = np.sqrt(np.abs(by_score).sum() * np.abs(by_rating).sum())
    return float((by_score * by_rating).sum() / untied) if untied else 0.0


def _correlations(rows: pd.DataFrame) -> Rows:
    """Does the scorer rank one article's summaries as the experts do? And the systems, by their means?"""
    columns = ["id", "system", "score", "rating"]
    sides = (rows[["id", f"{side}_system", side, f"{side}_rating"]].set_axis(columns, axis=1) for side in _SIDES)
    table = pd.concat(sides).drop_duplicates(["id", "system"]).pivot(index="id", columns="system")
    articles = np.stack([table["score"], table["rating"]], axis=1)  # [articles, score or rating, systems]
    yield "tau by summary", stats.bootstrap([_kendall(*article) for article in articles])
    yield "tau by system", stats.bootstrap_statistic(lambda drawn: _kendall(*drawn.mean(axis=0)), articles)


def _by_length(rows: pd.DataFrame) -> Rows:
    """A scorer that merely likes short texts does well where the better text has fewer sentences, and only there."""
    if rows["extra_sentences"].any():
        for count, part in rows.groupby(rows["extra_sentences"].clip(-1, 1)):
            amount = {-1: "fewer", 0: "as many", 1: "more"}[cast(int, count)]
            yield f"accuracy if the better has {amount} sentences", _share(part, part["correct"])


def _measures(rows: pd.DataFrame) -> Rows:
    yield "accuracy", _share(rows, rows["correct"])
    yield "ties", _share(rows, rows["outcome"] == "tie")
    for rule in TRIVIAL:
        yield f"accuracy: {rule}", _share(rows, rows[rule])
    if "extra_sentences" in rows:  # stored records may lack it
        for rule, earned in ties_halved(rows).items():
            yield f"accuracy: {rule}", _share(rows, earned)
        yield from _by_length(rows)
    if "votes" in rows:
        yield from _agreement(rows)
    if "pos_rating" in rows:
        yield from _correlations(rows)


def summarize(records: pd.DataFrame) -> pd.DataFrame:
    """A row per test set and metric for one scorer's records, with a 95% interval over its `n` sources."""
    found = []
    for dataset, rows in records.groupby("dataset", sort=False):
        found += [(dataset, metric, *estimate) for metric, estimate in _measures(rows.dropna(axis=1, how="all"))]
    return pd.DataFrame(found, columns=["dataset", "metric", *Estimate._fields])


def _peers_summary(records: pd.DataFrame) -> Iterator[pd.DataFrame]:
    try:
        found = peers(records)
    except Unavailable as reason:  # no reason to lose the scorer's own results
        log.warning(f"The peers on summeval are left out: {reason}")
        return
    for peer, rows in found.items():
        table = summarize(rows)
        its_own = table[~table["metric"].str.contains(":|ties|by system")]
        yield its_own.assign(metric=its_own["metric"] + f": peer {peer}")


def published() -> pd.DataFrame:
    """The talk's table and the later leaders on SummEval, as `dataset, metric, value`."""
    rows = pd.read_csv(packaged.template() / "notebooks/published.csv")
    rows = rows[rows["table"].isin(["coherence", "summeval leaders"])]
    return rows.assign(metric=rows["metric"] + ": published " + rows["system"])[["dataset", "metric", "value"]]


def benchmark(
    scorer: Scorer, sets: Sets | None = None, *, limit: int | None = None, split: str = "test"
) -> pd.DataFrame:
    """A row per test set and metric: `dataset, metric, value, low, high, n`. A tie is not a win.

    A metric with a colon is not the scorer's: it is a trivial scorer's or a peer's on the same pairs,
    or a published figure. `limit` is the most sources (articles or stories) to take of each set.
    Tune on `split="dev"`.
    """
    records = take_tests(scorer, sets, limit=limit, split=split)
    ours = summarize(records)
    place = {dataset: k for k, dataset in enumerate(ours["dataset"].unique())}
    theirs = published()
    table = pd.concat([ours, *_peers_summary(records), theirs[theirs["dataset"].isin(place)]]).astype({"n": "Int64"})
    return table.sort_values("dataset", key=lambda names: names.map(place), kind="stable", ignore_index=True)
