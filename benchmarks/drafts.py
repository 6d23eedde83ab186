"""Fits and measures the rules behind `order`, `check` and `score`. docs/accuracy.md has the results.

python benchmarks/drafts.py fit    # on dev; writes reorderlib/packaged/calibration.json
python benchmarks/drafts.py test   # once, with the fitted rules
"""

import argparse
import itertools
import json

import draft_passages
import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar

from reorderlib import metrics, stats, storage
from reorderlib.lab import with_intervals
from reorderlib.lab.cache import keys
from reorderlib.own_text import calibration, checking, ordering, scoring

STATES = ["in order", "one moved", "shuffled"]
#: The share of sound dev passages that a rule may touch. The promise is 10% on test, and dev flatters a fitted rule.
FALSE_ALARMS = 0.07
PENALTY = 0.1  # on the square of the check's weights


def orders(rows, **rule):
    """A record for each passage: what the rule, the model alone and doing nothing make of it."""
    records = []
    for row in (row for row in rows if row["condition"] in STATES):
        answer, own = ordering.weigh(row["evidence"], **rule)[0], sorted(row["gold"])
        alone = ordering.choices(row["evidence"], shuffled=True)[0]
        for system, order in {"left alone": own, "--shuffled": alone.order, "default": answer.order}.items():
            about = {"dataset": row["kind"], "id": row["id"], "condition": row["condition"], "system": system}
            scores = {"tau": metrics.kendall_tau(order, row["gold"]), "pmr": order == row["gold"]}
            confidence = {"--shuffled": alone.confidence, "default": answer.confidence}.get(system)
            records.append(about | scores | {"changed": order != own, "confidence": confidence})
    return pd.DataFrame(records)


def fit_order(rows):
    """The temperature that best tells the states apart, and then the prior with the best mean tau that does no harm."""
    cases = [(row["evidence"], STATES.index(row["condition"])) for row in rows if row["condition"] in STATES]

    def log_loss(temperature):
        return -np.mean([np.log(ordering.states(seen, [1 / 3] * 3, temperature)[state]) for seen, state in cases])

    temperature = round(minimize_scalar(log_loss, bounds=(0.5, 8)).x, 2)
    tried = {}
    for in_order, moved_share in itertools.product(np.arange(0.3, 0.91, 0.05), np.arange(0.2, 0.81, 0.1)):
        rest = 1 - in_order
        prior = [round(share, 3) for share in (in_order, rest * moved_share, rest * (1 - moved_share))]
        found = orders(rows, prior=prior, temperature=temperature).query("system == 'default'")
        if found.query("condition == 'in order'").changed.mean() <= FALSE_ALARMS:
            tried[tuple(prior)] = found.tau.mean()
    return {"prior": list(max(tried, key=tried.get)), "temperature": temperature}


def checked(rows):
    """The passages that the check is tried on, each with its score and its sentences' gains."""
    for row in (row for row in rows if row["scores"]):
        score, *without_each = row["scores"]
        yield row, score, [other - score for other in without_each]


def fit_check(rows):
    """The weights under which the true explanations are likeliest, and the threshold that gives few false alarms."""
    cases = [(row, checking.signs(row["evidence"], score, gains)) for row, score, gains in checked(rows)]

    def log_loss(flat):
        total = PENALTY * np.square(flat).sum()
        for row, signs in cases:
            chances = checking.explanations(signs, flat.reshape(2, -1))
            kind = int(row["condition"] == "intruder")
            right = chances[kind, row["culprits"]].sum() if row["culprits"] else 1 - chances.sum()
            total -= np.log(right + 1e-12)
        return total

    weights = minimize(log_loss, np.zeros(2 * len(checking.SIGNS))).x.reshape(2, -1).round(3)
    of_sound = [checking.explanations(signs, weights).sum() for row, signs in cases if not row["culprits"]]
    return {"weights": weights.tolist(), "threshold": round(np.quantile(of_sound, 1 - FALSE_ALARMS), 3)}


def findings(rows, **rule):
    records = []
    for row, score, gains in checked(rows):
        faults = checking.judge(row["evidence"], score, gains, **rule).faults
        about = {"dataset": row["kind"], "id": row["id"], "condition": row["condition"]}
        is_named = any(fault.sentence in row["culprits"] for fault in faults)
        right_kind = is_named and (faults[0].kind == "intruder") == (row["condition"] == "intruder")
        by_chance = len(row["culprits"]) / len(gains)
        records.append(about | {"flagged": bool(faults), "named": is_named, "and its kind": right_kind})
        records[-1] |= {"weakest": int(np.argmax(gains)) in row["culprits"], "chance": by_chance}
    return pd.DataFrame(records)


def fit_score(rows):
    by_length = pd.DataFrame(rows).groupby("n").raw
    return {str(n): np.quantile(raw, scoring.SHARES).round(3).tolist() for n, raw in by_length}


def show(title, records, measures, by):
    summary = stats.summarize(records, measures, by=by)
    print(f"\n{title}\n\n{with_intervals(summary, [*by, 'n'], 'metric', 2).to_markdown(index=False)}")


def report(split):
    rule, rows = calibration.fitted(), draft_passages.drafts(split)
    ordered = orders(rows, **rule["order"])
    show("order", ordered, ["changed", "tau", "pmr"], ["condition", "system"])
    show("order's confidence", ordered.dropna(), ["confidence", "pmr"], ["system"])
    for condition, other in {"one moved": "left alone", "shuffled": "--shuffled"}.items():
        tau = ordered[ordered.condition == condition].pivot(index=["dataset", "id"], columns="system", values="tau")
        print(f"{condition}: tau of the default minus {other}: {stats.paired_difference(tau['default'], tau[other])}")
    show("order, by kind", ordered.query("system == 'default'"), ["changed", "tau"], ["condition", "dataset"])

    found = findings(rows, **rule["check"])
    show("check", found, ["flagged", "named", "and its kind", "weakest", "chance"], ["condition"])
    show("check, both faults", found.query("condition != 'in order'"), ["named"], [])
    show("check, by kind", found, ["flagged", "named"], ["condition", "dataset"])

    sound = draft_passages.drafts(split, other_lengths=True) if split == "test" else []
    for n in sorted({len(row["gold"]) for row in sound}):
        of_length = [row for row in sound if len(row["gold"]) == n]
        show(f"order, sound passages of {n}", orders(of_length, **rule["order"]), ["changed"], ["system"])
        if n <= checking.LONGEST:
            show(f"check, sound passages of {n}", findings(of_length, **rule["check"]), ["flagged"], [])

    scored = pd.DataFrame(draft_passages.scores(split)).rename(columns={"corpus": "dataset", "n": "sentences"})
    scored["score"] = list(map(scoring.calibrated, scored.raw, scored.sentences))
    scored = scored.assign(under_a_fifth=scored.score < 0.2, over_four_fifths=scored.score > 0.8)
    show("score", scored, ["raw", "score", "under_a_fifth", "over_four_fifths"], ["condition", "sentences"])
    intact = scored.query("condition == 'intact'")
    by_length = intact.pivot(index=["dataset", "id"], columns="sentences", values="score")
    print(f"12 sentences minus 3: {stats.paired_difference(by_length[12], by_length[3])}")
    show("score, by corpus", intact, ["score"], ["dataset"])


def fit():
    rows = draft_passages.drafts("dev")
    models = {name: keys.plain(name) for name in (draft_passages.ORDERER, draft_passages.SCORER)}
    rule = {"order": fit_order(rows), "check": fit_check(rows), "score": fit_score(draft_passages.scores("dev"))}
    storage.write_text(calibration.FILE, json.dumps({"fitted for": models, **rule}, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["fit", "test"])
    if parser.parse_args().what == "fit":
        fit()
        report("dev")
    else:
        report("test")
