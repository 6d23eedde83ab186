"""Putting any scorer to the test, one record per pair."""

from collections.abc import Sequence

import pandas as pd

from reorderlib import scorers
from reorderlib.documents import Pair


def evaluate(scorer: scorers.Scorer, pairs: Sequence[Pair]) -> pd.DataFrame:
    """A record per pair: `id, pos, neg` (the scores), the `outcome` for `pos`, and `correct`, which a tie is not."""
    records = scorers.compare(scorer, [(pair.pos, pair.neg) for pair in pairs])
    records.insert(0, "id", [pair.id for pair in pairs])
    records["correct"] = records["outcome"] == ["win" if pair.pos_is_better else "loss" for pair in pairs]
    return records.rename(columns={"first": "pos", "second": "neg"})
