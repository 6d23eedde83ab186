"""Estimates from per-example records, for the claims ledger. Whatever comes from one source is resampled together."""

import pandas as pd
from scipy.stats import t

from reorderlib import stats, words
from reorderlib.errors import Unavailable
from reorderlib.stats import Estimate


def _by_example(rows: pd.DataFrame, metric: str) -> pd.DataFrame:
    ids = rows["id"].astype(str)
    dataset = rows.get("dataset", "")
    keys = {
        "dataset": dataset,
        "source": dataset + "/" + ids.str.partition("#")[0],
        "id": ids,
        "pair": rows.get("pair", 0),
    }
    return pd.DataFrame({**keys, "value": rows[metric].astype(float)}).groupby(list(keys), sort=False).mean()


def _signed_sum(sides: dict[int, pd.Series], by_dataset: bool) -> Estimate:
    """The sum of sign times mean, where each side, and with `by_dataset` each dataset, is resampled on its own."""
    samples = []
    for sign, values in sides.items():
        parts = [part for _, part in values.groupby("dataset")] if by_dataset and len(values) else [values]
        samples += [(sign / len(parts), part, part.index.get_level_values("source")) for part in parts]
    return stats.sum_of_means(samples)


def _average(values: pd.Series, by_dataset: bool) -> Estimate:
    if by_dataset:
        return _signed_sum({1: values}, by_dataset)
    return stats.bootstrap(values, groups=values.index.get_level_values("source"))


def mean(rows: pd.DataFrame, metric: str = "correct", *, by_dataset: bool = False) -> Estimate:
    """The mean over examples. An example with several rows counts once. With `by_dataset`, datasets weigh equally."""
    return _average(_by_example(rows, metric)["value"], by_dataset)


def gap(a: pd.DataFrame, b: pd.DataFrame, metric: str = "correct", *, by_dataset: bool = False) -> Estimate:
    """a minus b, on the examples that both have."""
    both = _by_example(a, metric).join(_by_example(b, metric).add_suffix("_b"), how="inner")
    if both.empty:
        raise Unavailable("the two sides have no example in common")
    return _average(both["value"] - both["value_b"], by_dataset)


def unpaired_gap(a: pd.DataFrame, b: pd.DataFrame, metric: str = "correct", *, by_dataset: bool = False) -> Estimate:
    """a minus b, where each side has its own documents."""
    return _signed_sum({1: _by_example(a, metric)["value"], -1: _by_example(b, metric)["value"]}, by_dataset)


def bleu_gap(a: pd.DataFrame, b: pd.DataFrame) -> Estimate:
    """The BLEU of a minus that of b, on the sentences that both ordered."""
    a, b = (rows[rows["id"].isin(a["id"]) & rows["id"].isin(b["id"])].sort_values("id") for rows in (a, b))
    if a.empty:
        raise Unavailable("the two sides have no sentence in common")
    return words.bleu_difference(a, b)


def sweep_gap(rows: pd.DataFrame) -> Estimate:
    """Accuracy at a sweep's highest level minus its lowest, with a t interval over the seeds."""
    accuracy = rows.groupby(["seed", "level"])["correct"].mean().unstack()
    gains = accuracy.iloc[:, -1] - accuracy.iloc[:, 0]
    if len(gains) < 2:
        raise Unavailable("one seed gives no interval")
    margin = t.ppf(0.975, len(gains) - 1) * gains.sem()
    return Estimate(gains.mean(), gains.mean() - margin, gains.mean() + margin, len(gains))
