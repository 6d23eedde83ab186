"""Means with 95% intervals. Resample documents: the rows of one document are not independent.

One unit says nothing about how units vary, so its interval holds every value that is possible.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from reorderlib.metrics import ORDER_METRICS, PER_SENTENCE
from reorderlib.stats import units
from reorderlib.stats.units import SHARE, UNLIMITED, Range

RESAMPLES = 2000


class Estimate(NamedTuple):
    """A value, its 95% interval, and the number of independent units behind it."""

    value: float
    low: float
    high: float
    n: int

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def __str__(self) -> str:
        return f"{self} (n = {self.n})"

    def sign(self, reference: float = 0.0) -> int:
        """1 if the whole interval is above `reference`, -1 if it is below, otherwise 0."""
        rounding = 1e-12  # differences that cancel, such as 0.1 + 0.2 - 0.3, need not sum to exactly 0
        return int(self.low > reference + rounding) - int(self.high < reference - rounding)


def _in_step(*columns: Any) -> list[Any]:
    """The columns with their rows matched: by label where pandas has labels, else by position."""
    first = next((column.index for column in columns if isinstance(column, pd.Series)), None)

    def matched(column: Any) -> Any:
        if first is None or not isinstance(column, pd.Series) or column.index.equals(first):
            return column
        indexes, shared = (first, column.index), column.index.isin(first)
        if all(index.name is None and index.dtype.kind == "i" for index in indexes):
            # Row numbers name no example. They are in step only as two parts of one table, both in its order.
            if not shared.any() and all(index.is_monotonic_increasing for index in indexes):
                return column
        elif len(first) == len(column) and shared.all() and column.index.is_unique:
            return column.reindex(first)
        raise ValueError(
            "two Series have different indexes, so their rows cannot be matched. "
            "Index both by the example's id, or pass .to_numpy() if they are already in the same order"
        )

    return list(map(matched, columns))


def bootstrap_statistic(statistic: Callable[[np.ndarray], float], rows: ArrayLike, *, seed: int = 0) -> Estimate:
    """A percentile interval for any function of the rows, such as corpus BLEU from per-sentence counts."""
    rows = np.asarray(rows)
    if not len(rows):
        raise ValueError("there is nothing to estimate from: no rows")
    if len(rows) == 1:
        return Estimate(float(statistic(rows)), *UNLIMITED, 1)
    rng = np.random.default_rng(seed)
    draws = [statistic(rows.take(rng.integers(len(rows), size=len(rows)), axis=0)) for _ in range(RESAMPLES)]
    low, high = np.percentile(draws, [2.5, 97.5])
    return Estimate(float(statistic(rows)), float(low), float(high), len(rows))


def _unit_sums(values: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None) -> np.ndarray:
    """A row for each independent unit: the weighted sum of its values, and the sum of its weights."""
    values, weights, groups = _in_step(values, weights, groups)
    values = np.asarray(values, dtype=float)
    weights = np.ones_like(values) if weights is None else np.asarray(weights, dtype=float)
    unit = np.arange(len(values)) if groups is None else pd.factorize(np.asarray(groups))[0]
    if not values.shape == weights.shape == unit.shape:
        raise ValueError(f"values, weights and groups differ in shape: {values.shape}, {weights.shape}, {unit.shape}")
    if not np.isfinite(values).all():
        raise ValueError("the values hold NaN or infinity; decide what those rows mean before averaging")
    return np.stack([np.bincount(unit, values * weights), np.bincount(unit, weights)], axis=1)


def _mean(sums: np.ndarray, limits: Range, seed: int) -> Estimate:
    """The mean of `_unit_sums`, for a quantity that lies within `limits`."""
    value, low, high, n = bootstrap_statistic(lambda rows: rows[:, 0].sum() / rows[:, 1].sum(), sums, seed=seed)
    lowest, highest = limits
    if limits != UNLIMITED and value in limits:
        # Every resample agrees, however few the units. Wilson's interval says what share of others might not.
        others = share(np.zeros(n), sums[:, 1]).high
        low, high = value - others * (value - lowest), value + others * (highest - value)
    return Estimate(value, max(low, lowest), min(high, highest), n)


def bootstrap(
    values: ArrayLike, *, weights: ArrayLike | None = None, groups: ArrayLike | None = None, seed: int = 0
) -> Estimate:
    """The (weighted) mean. Values that share a label in `groups` are resampled together.

    Booleans, and a column named after a metric, have limits. A mean at a limit gets Wilson's interval.
    """
    sums = _unit_sums(values, weights, groups)
    return _mean(sums, units.limits_of(pd.Series(values)), seed)


def paired_difference(
    a: ArrayLike, b: ArrayLike, *, weights: ArrayLike | None = None, groups: ArrayLike | None = None, seed: int = 0
) -> Estimate:
    """The mean of a - b, where the two were measured on the same examples, in one order or with labels."""
    a, b, weights, groups = _in_step(a, b, weights, groups)
    if np.shape(a) != np.shape(b):
        raise ValueError(f"paired values must match one to one, but their shapes are {np.shape(a)} and {np.shape(b)}")
    sums = _unit_sums(np.asarray(a, dtype=float) - np.asarray(b, dtype=float), weights, groups)
    return _mean(sums, units.limits_of_difference(pd.Series(a), pd.Series(b)), seed)


def sum_of_means(samples: Iterable[tuple[float, ArrayLike, ArrayLike]], *, seed: int = 0) -> Estimate:
    """The sum of factor times mean over independent samples, each given as (factor, values, groups)."""
    rng, value, draws, sizes = np.random.default_rng(seed), 0.0, np.zeros(RESAMPLES), []
    for factor, values, groups in samples:
        values, groups = _in_step(values, groups)
        values, unit = np.asarray(values, dtype=float), np.unique(groups, return_inverse=True)[1]
        if not len(values):
            raise ValueError("there is nothing to estimate from: one side has no values")
        sums, counts = np.bincount(unit, values), np.bincount(unit)
        drawn = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
        draws += [factor * sums[rows].sum() / counts[rows].sum() for rows in drawn]
        value += factor * values.mean()
        sizes.append(len(sums))
    low, high = UNLIMITED if 1 in sizes else np.percentile(draws, [2.5, 97.5])
    return Estimate(float(value), float(low), float(high), sum(sizes))


def unpaired_difference(a: ArrayLike, b: ArrayLike, *, seed: int = 0) -> Estimate:
    """The mean of a minus the mean of b, where the two come from different documents, one value each."""
    return sum_of_means([(1, a, np.arange(np.size(a))), (-1, b, np.arange(np.size(b)))], seed=seed)


def ratio(sums: ArrayLike, weights: ArrayLike, step: float) -> tuple[float, float]:
    """A weighted mean over units, and its variance.

    Two imagined units, a `step` above and below the mean, allow for a rare outcome that the sample missed.
    """
    sums, weights = np.asarray(sums, float), np.asarray(weights, float)
    if not len(sums):
        raise ValueError("there is nothing to estimate from: no rows")
    if not np.isfinite(sums).all():
        raise ValueError("the values hold NaN or infinity; decide what those rows mean before averaging")
    value, n = sums.sum() / weights.sum(), len(sums)
    spread = ((sums - value * weights) ** 2).sum() * n / max(n - 1, 1) + 2 * (step * weights.mean()) ** 2
    return value, spread / weights.sum() ** 2


def share(wins: ArrayLike, trials: ArrayLike, alpha: float = 0.05) -> Estimate:
    """Wilson's interval for an accuracy, given the wins and trials of every independent unit.

    Where all are wins, a bootstrap interval has no width, and this one has. `alpha` is the chance that it misses.
    """
    from scipy.stats import binomtest  # slow to load

    wins, trials = np.asarray(wins, float), np.asarray(trials, float)
    value, variance = ratio(wins, trials, step=0.5)
    if len(wins) == 1:
        return Estimate(float(value), *SHARE, 1)
    # The trials of one unit are alike, so together they are worth between one independent trial and all of them.
    least = trials.sum() ** 2 / (trials**2).sum()
    worth = round(np.clip(value * (1 - value) / variance, least, trials.sum()))
    won = round(value * worth, 6)
    low = binomtest(math.floor(won), worth).proportion_ci(1 - alpha, "wilson").low
    high = binomtest(math.ceil(won), worth).proportion_ci(1 - alpha, "wilson").high
    return Estimate(float(value), float(low), float(high), len(wins))


def summarize(
    records: pd.DataFrame, metrics: Sequence[str], by: Sequence[str] = (), *, by_source: bool = False, seed: int = 0
) -> pd.DataFrame:
    """A row per group and metric, with `value, low, high, n`.

    The rows of one document are resampled together; with `by_source`, so are the passages of one text.
    Where the records have `n_sentences`, accuracy and LCS are averaged over sentences, as the sentence-ordering
    papers do, and the order metrics leave out documents of one sentence, which no answer can get wrong.
    """
    metrics, by = ([names] if isinstance(names, str) and names else names for names in (metrics, by))
    rows = []
    for key, group in records.groupby(list(by), sort=False, observed=True) if by else [((), records)]:
        for metric in metrics:
            scored = group
            if metric in ORDER_METRICS and "n_sentences" in group:
                scored = group[~group["n_sentences"].isin([0, 1])]
            if by and scored.empty:
                continue
            weights = scored.get("n_sentences") if metric in PER_SENTENCE else None
            groups = units.unit_numbers(scored, by_source=by_source)
            rows.append((*key, metric, *bootstrap(scored[metric], weights=weights, groups=groups, seed=seed)))
    return pd.DataFrame(rows, columns=[*by, "metric", *Estimate._fields])
