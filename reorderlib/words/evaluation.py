"""BLEU from sacreBLEU. Each sentence keeps its counts, and the corpus score is computed last."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sacrebleu.metrics import BLEU

from reorderlib import checks, stats

_COUNTS = [f"{kind}_{n}" for kind in ("matched", "total") for n in (1, 2, 3, 4)] + ["length", "reference_length"]


def evaluate(
    answers: Sequence[Sequence[str]],
    references: Sequence[Sequence[str]],
    *,
    tokenize: str = "13a",
    lowercase: bool = True,
) -> pd.DataFrame:
    """A record per sentence, with sacreBLEU's signature in `attrs["signature"]`. The defaults are the paper's."""
    answers, references = checks.as_lists(answers, "the answers"), checks.as_lists(references, "the references")
    metric, rows = BLEU(lowercase=lowercase, tokenize=tokenize, force=True), []
    for k, (answer, reference) in enumerate(zip(answers, references, strict=True)):
        found = metric.corpus_score([" ".join(answer)], [[" ".join(reference)]])
        counts = [*found.counts, *found.totals, found.sys_len, found.ref_len]
        rows.append((k, len(reference), list(answer) == list(reference), *counts))
    records = pd.DataFrame(rows, columns=["id", "n_words", "exact", *_COUNTS])
    records.attrs["signature"] = str(metric.get_signature()) if rows else ""
    return records


def _corpus_bleu(counts: np.ndarray) -> float:
    total = counts.sum(0).tolist()
    return float(BLEU.compute_bleu(total[:4], total[4:8], total[8], total[9], smooth_method="exp").score)


def corpus_bleu(records: pd.DataFrame) -> float:
    """Corpus BLEU out of 100."""
    return _corpus_bleu(records[_COUNTS].to_numpy())


def bleu_without_each(records: pd.DataFrame) -> list[float]:
    """Corpus BLEU with each sentence left out in turn."""
    counts = records[_COUNTS].to_numpy()
    return [_corpus_bleu(rest[None]) for rest in counts.sum(0) - counts]


def bleu(records: pd.DataFrame, *, seed: int = 0) -> stats.Estimate:
    """Corpus BLEU out of 100, with an interval over sentences."""
    return stats.bootstrap_statistic(_corpus_bleu, np.ascontiguousarray(records[_COUNTS]), seed=seed)


def bleu_by(records: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """`bleu` of each group of records. A sentence's answers under several seeds are added up, and count as one."""
    found = []
    for key, rows in records.groupby(columns, sort=False, observed=True):
        if rows.filter(["id", "seed"]).duplicated().any():
            raise ValueError(f"a sentence has several rows in the group {key}; group by more columns, or select rows")
        found.append((*key, *bleu(rows.groupby("id", sort=False)[_COUNTS].sum())))
    return pd.DataFrame(found, columns=[*columns, *stats.Estimate._fields])


def bleu_difference(a: pd.DataFrame, b: pd.DataFrame, *, seed: int = 0) -> stats.Estimate:
    """The BLEU of a minus that of b, on the same sentences."""
    if a["id"].tolist() != b["id"].tolist():
        raise ValueError("a paired difference needs the same sentences in the same order on both sides")
    both = np.stack([a[_COUNTS], b[_COUNTS]], axis=1)
    return stats.bootstrap_statistic(lambda rows: _corpus_bleu(rows[:, 0]) - _corpus_bleu(rows[:, 1]), both, seed=seed)
