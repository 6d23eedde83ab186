"""Intervals at any level of confidence. None is random, none has zero width, and one unit rules nothing out.

`alpha` is the chance that an interval misses: 0.05 for a 95% interval.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest, norm, pearsonr, t

from reorderlib.errors import Unavailable
from reorderlib.stats import estimates
from reorderlib.stats.estimates import Estimate
from reorderlib.stats.units import UNLIMITED, Range

ALPHA = 0.05


class Effect(Estimate):
    """An estimate with its 95% interval, which can also give its interval at another level."""

    bounds: Callable[[float], Range]
    fewest: int  # the independent units of its smallest sample
    seeds: int  # the training runs that the interval covers

    @classmethod
    def of(cls, value: float, bounds: Callable[[float], Range], n: int, fewest: int = 0, seeds: int = 1) -> "Effect":
        low, high = bounds(ALPHA)
        effect = cls(float(value), float(low), float(high), int(n))
        effect.bounds, effect.fewest, effect.seeds = bounds, fewest or n, seeds
        return effect

    def at(self, alpha: float) -> Estimate:
        low, high = self.bounds(alpha)
        return Estimate(self.value, float(low), float(high), self.n)

    def shifted(self, by: float) -> "Effect":
        """The effect plus a constant."""

        def bounds(alpha: float) -> Range:
            low, high = self.bounds(alpha)
            return low + by, high + by

        return Effect.of(self.value + by, bounds, self.n, self.fewest, self.seeds)

    def within(self, limits: Range) -> "Effect":
        """The effect, with its intervals cut to the values that it can have."""

        def bounds(alpha: float) -> Range:
            low, high = self.bounds(alpha)
            return max(low, limits[0]), min(high, limits[1])

        return Effect.of(self.value, bounds, self.n, self.fewest, self.seeds)

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimate, tuple(self)  # `bounds` is a closure, which cannot be pickled


def student(value: float, error: float, n: int) -> Effect:
    """Student's interval, from a standard error and the n units behind it."""

    def bounds(alpha: float) -> Range:
        if n < 2:
            return UNLIMITED
        reach = t.isf(alpha / 2, n - 1) * error
        return value - reach, value + reach

    return Effect.of(value, bounds, n)


def mean(sums: ArrayLike, weights: ArrayLike) -> Effect:
    """The total of `sums` over the total of `weights`, given one of each for every independent unit."""
    value, variance = estimates.ratio(sums, weights, step=1)
    return student(value, math.sqrt(variance), np.size(sums))


def share(wins: ArrayLike, trials: ArrayLike) -> Effect:
    """`stats.share`, at any level."""
    value, _ = estimates.ratio(wins, trials, step=0)

    def bounds(alpha: float) -> Range:
        _, low, high, _ = estimates.share(wins, trials, alpha)
        return low, high

    return Effect.of(value, bounds, np.size(wins))


def paired_outcomes(only_a: int, only_b: int, n: int) -> Effect:
    """Accuracy of a minus b, where of n examples `only_a` were won by a alone and `only_b` by b alone.

    The interval leaves out 0 only if McNemar's exact test rejects it.
    """
    split = only_a + only_b
    rough = mean([1] * only_a + [-1] * only_b + [0] * (n - split), [1] * n)

    def bounds(alpha: float) -> Range:
        ends = list(rough.bounds(alpha))  # the exact test alone would take the number of disagreements for certain
        if split:
            ends += [(2 * end - 1) * split / n for end in binomtest(only_a, split).proportion_ci(1 - alpha, "exact")]
        return min(ends), max(ends)

    return Effect.of(rough.value, bounds, n).within((-1, 1))


def jackknife(value: float, without_each: ArrayLike, step: float) -> Effect:
    """An interval for any statistic, from its values with each unit left out. For `step`, see `estimates.ratio`."""
    left_out = np.asarray(without_each, float)
    n = len(left_out)
    return student(value, math.sqrt(estimates.ratio((n - 1) * left_out, np.ones(n), step)[1]), n)


def correlation(x: ArrayLike, y: ArrayLike) -> Effect:
    """Pearson's r, with Fisher's interval."""
    if np.size(x) < 4 or not np.ptp(np.asarray(x)) or not np.ptp(np.asarray(y)):
        raise Unavailable("a correlation takes four or more points that differ")
    found = pearsonr(x, y)
    return Effect.of(found.statistic, lambda alpha: tuple(found.confidence_interval(1 - alpha)), np.size(x))


def weighted_sum(terms: Sequence[tuple[float, Effect]]) -> Effect:
    """The sum of factor times effect over independent samples, by Newcombe's method: square each reach, and add."""
    value = sum(factor * effect.value for factor, effect in terms)

    def bounds(alpha: float) -> Range:
        reaches = [sorted(factor * (end - effect.value) for end in effect.bounds(alpha)) for factor, effect in terms]
        down, up = np.linalg.norm(reaches, axis=0)
        return value - down, value + up

    effects = [effect for _, effect in terms]
    fewest, seeds = min(e.fewest for e in effects), min(e.seeds for e in effects)
    return Effect.of(value, bounds, sum(e.n for e in effects), fewest, seeds)


def over_seeds(effect: Effect, systems: Sequence[Sequence[float]]) -> Effect:
    """Widen an interval over examples by the luck of training, given each system's score under each of its seeds."""
    repeated = [(np.var(scores, ddof=1) / len(scores), len(scores) - 1) for scores in systems if len(scores) > 1]
    luck = sum(variance for variance, _ in repeated)

    def widened(reach: float, alpha: float) -> float:
        variance = (reach / norm.isf(alpha / 2)) ** 2 + luck
        freedom = variance**2 / sum(part**2 / df for part, df in repeated)  # Welch's: a few seeds say little
        return float(t.isf(alpha / 2, freedom) * math.sqrt(variance))

    def bounds(alpha: float) -> Range:
        low, high = effect.bounds(alpha)
        if luck < 1e-20:
            return low, high
        return effect.value - widened(effect.value - low, alpha), effect.value + widened(high - effect.value, alpha)

    return Effect.of(effect.value, bounds, effect.n, effect.fewest, min(map(len, systems), default=1))


def units_needed(effect: float, spread: float, alpha: float = ALPHA) -> int:
    """How many units, each with standard deviation `spread`, find an effect four times in five."""
    return math.ceil(((norm.isf(alpha / 2) + norm.ppf(0.8)) * spread / effect) ** 2)
