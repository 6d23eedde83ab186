"""Estimates from per-example records, for the claims ledger.

Whatever comes from one source counts as one independent unit. Where the records have a `seed` column,
the interval covers the seeds too.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from reorderlib.errors import Unavailable
from reorderlib.stats import intervals, units
from reorderlib.stats.intervals import Effect

BLEU_STEP = 20  # about what one sentence can add to a difference in BLEU, times the number of sentences


def _by_example(rows: pd.DataFrame, metric: str) -> pd.Series:
    keys = units.unit_labels(rows, by_source=True).assign(id=rows["id"].astype(str), pair=rows.get("pair", 0))
    return keys.assign(value=rows[metric].astype(float)).groupby(list(keys))["value"].mean()


def _units(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The sum and the number of the values of each source."""
    sources = values.groupby(["dataset", "unit"])
    complete = sources.count() == sources.size()  # a missing value must not count as 0; pandas 2 has no skipna here
    return sources.sum().where(complete), sources.size()


def _average(values: pd.Series, by_dataset: bool, estimate: Callable[[pd.Series], Effect]) -> Effect:
    parts = [part for _, part in values.groupby("dataset")] if by_dataset and len(values) else [values]
    return intervals.weighted_sum([(1 / len(parts), estimate(part)) for part in parts])


def _is_outcome(rows: pd.DataFrame, metric: str) -> bool:
    """Whether each row is a win or a loss. A tau of 1 on every document is neither."""
    return metric != "tau" and bool(rows[metric].astype(float).isin([0, 1]).all())


def _level(rows: pd.DataFrame, metric: str, by_dataset: bool) -> Effect:
    interval = intervals.share if _is_outcome(rows, metric) else intervals.mean
    return _average(_by_example(rows, metric), by_dataset, lambda values: interval(*_units(values)))


def _runs(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows of each seed; none, if the records name no seed."""
    return [run for _, run in rows.groupby("seed")] if "seed" in rows else []


def _over_seeds(
    effect: Effect, sides: list[pd.DataFrame], metric: str, by_dataset: bool, shared: pd.Index | None = None
) -> Effect:
    def score(run: pd.DataFrame) -> float:
        values = _by_example(run, metric)
        values = values if shared is None else values[values.index.isin(shared)]
        return float((values.groupby("dataset").mean() if by_dataset else values).mean())

    return intervals.over_seeds(effect, [list(map(score, runs)) for runs in map(_runs, sides) if runs])


def mean(rows: pd.DataFrame, metric: str = "correct", *, by_dataset: bool = False) -> Effect:
    """The mean over examples. An example with several rows counts once. With `by_dataset`, datasets weigh equally."""
    effect = _over_seeds(_level(rows, metric, by_dataset), [rows], metric, by_dataset)
    return effect.within(units.limits_of(rows[metric]))


def means(rows: pd.DataFrame, by: list[str], metric: str = "correct") -> pd.DataFrame:
    """The `mean` of each group, as a row with `value, low, high, n`."""
    found = [(*key, *mean(group, metric)) for key, group in rows.groupby(by, sort=False, observed=True)]
    return pd.DataFrame(found, columns=[*by, *Effect._fields])


def gap(a: pd.DataFrame, b: pd.DataFrame, metric: str = "correct", *, by_dataset: bool = False) -> Effect:
    """a minus b, on the examples that both have."""
    first, second = _by_example(a, metric).align(_by_example(b, metric), join="inner")
    if first.empty:
        raise Unavailable("the two sides have no example in common")
    outcomes = _is_outcome(a, metric) and _is_outcome(b, metric)

    def estimate(differences: pd.Series) -> Effect:
        sums, sizes = _units(differences)
        if outcomes and (sizes == 1).all() and sums.isin([-1, 0, 1]).all():
            return intervals.paired_outcomes(int((sums > 0).sum()), int((sums < 0).sum()), len(sums))
        return intervals.mean(sums, sizes)

    effect = _over_seeds(_average(first - second, by_dataset, estimate), [a, b], metric, by_dataset, first.index)
    return effect.within(units.limits_of_difference(a[metric], b[metric]))


def unpaired_gap(a: pd.DataFrame, b: pd.DataFrame, metric: str = "correct", *, by_dataset: bool = False) -> Effect:
    """a minus b, where each side has its own documents."""
    sides = [(1.0, _level(a, metric, by_dataset)), (-1.0, _level(b, metric, by_dataset))]
    effect = _over_seeds(intervals.weighted_sum(sides), [a, b], metric, by_dataset)
    return effect.within(units.limits_of_difference(a[metric], b[metric]))


def ratio(rows: pd.DataFrame, above: str, below: str) -> Effect:
    """The mean of one column over the mean of another."""
    effect = intervals.mean(*(_units(_by_example(rows, column))[0] for column in (above, below)))
    runs = [_by_example(run, above).sum() / _by_example(run, below).sum() for run in _runs(rows)]
    return intervals.over_seeds(effect, [runs] if runs else [])


def slope(rows: pd.DataFrame, x: str, y: str, within: list[str]) -> Effect:
    """The least-squares slope of y on x, comparing only rows that agree on the columns `within`."""
    dx, dy = (rows[c].astype(float) - rows.astype({c: float}).groupby(within)[c].transform("mean") for c in (x, y))
    if (dx.abs() < 1e-9).all():
        raise Unavailable(f"`{x}` never varies")
    return ratio(rows.assign(product=dx * dy, square=dx**2), "product", "square")


def bleu_gap(a: pd.DataFrame, b: pd.DataFrame) -> Effect:
    """The BLEU of a minus that of b, on the sentences that both ordered."""
    return _signed_bleu([(1, a), (-1, b)]).within((-100, 100))


def bleu_gap_change(after: Sequence[pd.DataFrame], before: Sequence[pd.DataFrame]) -> Effect:
    """The `bleu_gap` of two systems `after` a change, minus theirs `before` it, on the sentences that all ordered."""
    (a, b), (earlier_a, earlier_b) = after, before
    return _signed_bleu([(1, a), (-1, b), (-1, earlier_a), (1, earlier_b)])


def _signed_bleu(terms: list[tuple[int, pd.DataFrame]]) -> Effect:
    """A sum of BLEU scores, each with its sign."""
    from reorderlib.words import evaluation  # the package loads a compiler, which the other measures can do without

    signs = np.array([sign for sign, _ in terms])
    sides = [_runs(rows) or [rows] for _, rows in terms]
    shared = set.intersection(*(set(run["id"]) for runs in sides for run in runs))
    if not shared:
        raise Unavailable("the two sides have no sentence in common")
    sides = [[run[run["id"].isin(shared)].sort_values("id") for run in runs] for runs in sides]
    if any(len(run) != len(shared) for runs in sides for run in runs):
        raise ValueError("a sentence has several rows on one side; select one condition")
    scores = [[evaluation.corpus_bleu(run) for run in runs] for runs in sides]
    without_each = [np.mean([evaluation.bleu_without_each(run) for run in runs], axis=0) for runs in sides]
    value = float(signs @ [np.mean(found) for found in scores])
    effect = intervals.jackknife(value, signs @ without_each, BLEU_STEP)
    seeded = [found for found, (_, rows) in zip(scores, terms, strict=True) if _runs(rows)]
    return intervals.over_seeds(effect, seeded)
