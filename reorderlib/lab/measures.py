"""Estimates from per-example records, for the claims ledger. Whatever comes from one source is resampled together."""

import pandas as pd
from scipy.stats import t

from reorderlib import stats, words
from reorderlib.errors import Unavailable
from reorderlib.stats import Estimate


def _by_example(rows: pd.DataFrame, metric: str) -> pd.DataFrame:
    ids = rows["id"].astype(str)
    keys = {"source": rows.get("dataset", "") + "/" + ids.str.partition("#")[0], "id": ids, "pair": rows.get("pair", 0)}
    return pd.DataFrame({**keys, "value": rows[metric].astype(float)}).groupby(list(keys), sort=False).mean()


def mean(rows: pd.DataFrame, metric: str = "correct") -> Estimate:
    """The mean over examples. An example with several rows counts once."""
    examples = _by_example(rows, metric)
    return stats.bootstrap(examples["value"], groups=examples.index.get_level_values("source"))


def gap(a: pd.DataFrame, b: pd.DataFrame, metric: str = "correct") -> Estimate:
    """a minus b, on the examples that both have."""
    both = _by_example(a, metric).join(_by_example(b, metric), how="inner", lsuffix="_a", rsuffix="_b")
    if both.empty:
        raise Unavailable("the two sides have no example in common")
    return stats.paired_difference(both["value_a"], both["value_b"], groups=both.index.get_level_values("source"))


def unpaired_gap(a: pd.DataFrame, b: pd.DataFrame, metric: str = "correct") -> Estimate:
    """a minus b, where each side has its own documents."""
    return stats.unpaired_difference(_by_example(a, metric)["value"], _by_example(b, metric)["value"])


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
