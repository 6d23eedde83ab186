"""The claims of the talk on coherence models. *Downstream* is the mean over SummEval, INSteD-Wiki and StoryCloze."""

import runpy
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from scipy.stats import norm

from reorderlib.errors import Unavailable
from reorderlib.lab import measures
from reorderlib.lab.claims import Claim, Needs, Records, above, below
from reorderlib.lab.claims.papers import Paper, Talk
from reorderlib.stats import intervals
from reorderlib.stats.intervals import Effect

talk = Talk("Jwalapuram et al. 2022", Path(__file__).parents[1] / "published.csv")
scorer_gates = runpy.run_path(str(Path(__file__).with_name("_scorer_gates.py")))
DOWNSTREAM = ["summeval", "insted-wiki", "storycloze"]
OBJECTIVES = ["pairwise", "contrastive", "full"]

# The margins. Each is under the smallest published difference that it serves.
ACCURACY = 0.02
SMALL = 0.005  # between two ways of training one encoder
SEEDS = 0.014  # the spread of a difference between two runs, where the talk's seeds have 0.01 each


def competent(*systems: str) -> Callable[[Records], str]:
    return lambda read: "; ".join(scorer_gates["coherence_scorer"](read, system) for system in systems)


def theirs(system: str, tests: list[str]) -> float:
    return talk.value("coherence", system=system, dataset=tests)


def in_the_table(a: str, b: str, tests: list[str]) -> dict[str, object]:
    """The `published`, `theirs` and `gate` of a claim that a beats b."""
    published = talk.cite("coherence", system=[a, b], dataset=tests)
    return {"published": published, "theirs": theirs(a, tests) - theirs(b, tests), "gate": competent(a, b)}


# Notebook 40: the three objectives, in the domain that they learned from.


def objectives(a: str, b: str, kind: str) -> Callable[[Records], Effect]:
    return lambda read: measures.gap(*(read("40_objectives", system=system, kind=kind) for system in (a, b)))


def harder_with_training(read: Records) -> Effect:
    """The curves keep only a mean and its 95% interval, so the two ends count as independent, which is cautious."""
    curves, ends = read("40_curves", system="full"), []
    if curves.examples.nunique() < 2:
        raise Unavailable("mining was watched only once")
    for sign, examples in ((1, curves.examples.max()), (-1, curves.examples.min())):
        rows = curves[curves.examples == examples]
        error = (rows.high - rows.low).mean() / (2 * norm.ppf(0.975))
        end = intervals.student(rows.value.mean(), max(error, 1 / rows.n.min()), rows.n.min())
        ends.append((sign, intervals.over_seeds(end, [list(rows.value)])))
    return intervals.weighted_sum(ends)


TRAINING = [
    Claim(
        "A plain encoder is nearly perfect on permuted documents",
        talk.cite("coherence", system="pairwise", dataset="permuted wsj"),
        "the pairwise model's accuracy",
        lambda read: measures.mean(read("40_objectives", system="pairwise", kind="permuted")),
        above(0.9),
        ACCURACY,
        competent("pairwise"),
        "objectives",
        theirs("pairwise", ["permuted wsj"]),
    ),
    Claim(
        "More negatives help on permuted documents",
        rule="accuracy, contrastive minus pairwise",
        measure=objectives("contrastive", "pairwise", "permuted"),
        margin=0.002,
        figure="objectives",
        needs=Needs(0.0036, 0.02**0.5, "pairs"),  # two such models disagree on at most about 2% of pairs
        beyond="too small",
        **in_the_table("contrastive", "pairwise", ["permuted wsj"]),
    ),
    Claim(
        "More and harder negatives help on intruded news",
        rule="accuracy, full minus pairwise",
        measure=objectives("full", "pairwise", "intruded"),
        margin=SMALL,
        figure="objectives",
        beyond="too small",
        **in_the_table("full", "pairwise", ["insted-cnn"]),
    ),
    Claim(
        "Mining finds harder negatives as the model improves",
        talk.slide("Local Negative Sample Ranking"),
        "tau of the shuffle that the full model likes best, at the last evaluation minus the first",
        harder_with_training,
        margin=0.05,
        gate=competent("full"),
        figure="mining",
    ),
    Claim(
        "The momentum loss stabilises training",
        talk.slide("Momentum Encoder"),
        "This needs many long runs with and without it",
        figure="objectives",
        beyond="untestable",
    ),
]


# Notebook 41: the independent tests.


def downstream(read: Records, system: str) -> Effect:
    return measures.mean(read("41_tests", system=system, dataset=DOWNSTREAM), by_dataset=True)


def public_unc(read: Records) -> pd.DataFrame:
    """Who wins each pair of SummEval, by a UNC that Steen and Markert (2022) trained on the WSJ."""
    return read("41_peers", system="UNC")


def poor_downstream(system: str) -> Claim:
    """A coin is poor everywhere, so the gate asks for the first half of the claim: strong at home."""

    def levels(read: Records) -> str:
        ours = f"Our rebuild has {downstream(read, system):.3f} downstream"
        if system == "UNC":
            return f"{ours}, and the public UNC has {measures.mean(public_unc(read)):.3f} on summeval"
        return ours

    return Claim(
        f"{system} is strong on shuffles, but poor on independent tests",
        talk.cite("coherence", system=system, dataset=DOWNSTREAM),
        "downstream accuracy",
        lambda read: downstream(read, system),
        below(0.6),
        ACCURACY,
        competent(system),
        "results",
        theirs(system, DOWNSTREAM),
        also=levels,
    )


def versus(a: str, b: str | list[str], tests: list[str]) -> Callable[[Records], Effect]:
    return lambda read: measures.gap(*(read("41_tests", system=s, dataset=tests) for s in (a, b)), by_dataset=True)


def beats(text: str, a: str, b: str, tests: list[str] = DOWNSTREAM, small: bool = False) -> Claim:
    published = in_the_table(a, b, tests)
    return Claim(
        text,
        rule=f"{'downstream ' * (tests == DOWNSTREAM)}accuracy, {a} minus {b}",
        measure=versus(a, b, tests),
        margin=SMALL if small else ACCURACY,
        figure="results",
        needs=Needs(published["theirs"], SEEDS, "seeds of each") if small else None,
        beyond="too small" if small else "",
        **published,
    )


def lead_at_equal_length(read: Records) -> str:
    pairs = read("41_differences", dataset="summeval", extra_sentences=0).pair
    unc = public_unc(read)
    lead = measures.gap(read("41_tests", system="full", dataset="summeval"), unc[unc.pair.isin(pairs)])
    return f"Between summaries with equally many sentences, the lead is {lead:+.3f}"


def beats_unc(test: str) -> Claim:
    claim = beats(f"The full model beats UNC on {test}", "full", "UNC", [test])
    if test != "summeval":
        return claim
    return replace(
        claim,
        rule="accuracy, full minus the public UNC, which Steen and Markert trained and we cannot test on shuffles",
        measure=lambda read: measures.gap(read("41_tests", system="full", dataset=test), public_unc(read)),
        gate=competent("full"),
        figure="length",
        also=lead_at_equal_length,
    )


def lead_over_lcd(read: Records) -> str:
    full, frozen = (versus(system, "LCD-G", DOWNSTREAM)(read) for system in ("full", "scoring layer only"))
    return f"Our full model leads our LCD-G by {full:+.3f}, and a trained scoring layer alone leads it by {frozen:+.3f}"


def gain_on_summeval(read: Records) -> str:
    return f"On summeval alone the gain is {versus('pairwise', 'scoring layer only', ['summeval'])(read):+.3f}"


def with_the_majority(read: Records, system: str) -> pd.DataFrame:
    rows = read("41_tests", system=system, dataset="lmvlm")
    first_is_better = rows.pair.map(read("41_labels").sum(axis=1) >= 2)
    return rows.assign(correct=rows.outcome == first_is_better.map({True: "win", False: "loss"}))


OTHER_TRAINING = {  # ours, and the talk's
    "pairwise: abc, intruded": "insted-cnn, intruded",
    "pairwise: wikipedia, permuted": "insted-wiki, permuted",
    "pairwise: wikipedia, intruded": "insted-wiki, intruded",
}
NEWS_LEAD = talk.value("coherence training", system="wsj, permuted", dataset=DOWNSTREAM) - talk.value(
    "coherence training", system=list(OTHER_TRAINING.values()), dataset=DOWNSTREAM
)
TESTS = [
    *map(poor_downstream, scorer_gates["EARLIER_COHERENCE_MODELS"]),
    *map(beats_unc, ["permuted wsj", *DOWNSTREAM, "insted-cnn"]),
    Claim(
        "The full model beats UNC on lmvlm",
        talk.cite("coherence", system=["full", "UNC"], dataset="lmvlm"),
        "agreement with the majority of the raters, full minus UNC",
        lambda read: measures.gap(with_the_majority(read, "full"), with_the_majority(read, "UNC")),
        margin=SMALL,
        gate=competent("full", "UNC"),
        figure="results",
        needs=Needs(0.012, 0.45**0.5, "pairs, and 1,046 exist"),  # 0.01 of alpha, if the two disagree on 45% of pairs
        beyond="too small",
    ),
    # LCD-G is the best of the three in the talk.
    replace(beats("The full model beats LCD on independent tests", "full", "LCD-G"), also=lead_over_lcd),
    # The talk's "Pairwise (No FT)" is a frozen encoder under a trained layer.
    replace(
        beats("Fine-tuning the encoder on shuffles helps on independent tests", "pairwise", "scoring layer only"),
        also=gain_on_summeval,
    ),
    beats("More negatives help on independent tests", "contrastive", "pairwise", small=True),
    beats("Mining and a queue of negatives help on independent tests", "full", "contrastive", small=True),
    Claim(
        "Permuted news is the best training data for coherence",
        talk.cite("coherence training", dataset="storycloze"),
        "downstream accuracy, minus the mean of three other trainings",
        versus("pairwise", list(OTHER_TRAINING), DOWNSTREAM),
        margin=SMALL,
        gate=competent("pairwise", *OTHER_TRAINING),
        figure="results",
        theirs=NEWS_LEAD,
        needs=Needs(NEWS_LEAD, SEEDS, "seeds of each"),
        beyond="too small",
    ),
]


# Notebook 42: the sweeps, which all start from the pairwise model. The talk's charts carry no numbers.


def sweep(text: str, slide: str, setting: str, holds: tuple[float, float]) -> Claim:
    def change(read: Records, kind: str = "intruded") -> Effect:
        rows = read("42_sweeps", setting=setting, kind=kind)
        return measures.gap(rows[rows.level == rows.level.max()], rows[rows.level == rows.level.min()])

    return Claim(
        text,
        talk.slide(slide),
        "accuracy on intruded news, highest minus lowest setting",
        change,
        holds,
        SMALL,
        competent("pairwise"),
        "sweeps",
        needs=Needs(0.01, SEEDS, "seeds of each"),
        beyond="too small",
        also=lambda read: f"The talk stresses other domains, and storycloze gives {change(read, 'storycloze'):+.3f}",
    )


SWEEPS = [
    sweep(
        "Ranking more negatives when mining helps on intruded news", "Number of Ranked Negatives", "n_ranked", above(0)
    ),
    sweep("A higher momentum coefficient generalises better", "Momentum Coefficient", "momentum", above(0)),
    sweep("A very long queue of negatives hurts", "Queue Size", "queue_size", below(0)),
]


def setup(read: Records, number: str) -> str:
    used, seen = read.parameters("40"), read("40_curves", system=OBJECTIVES).examples.max()
    corpora = " and ".join(Path(name).name for name in [used["corpus"], *used.get("more_corpora", [])])
    encoder = Path(used["encoder"]).name
    head_start = ", which has a head start," * ("albert" in encoder)  # it was pretrained on swapped segments
    model = f"{encoder}{head_start} for XLNet; {seen:,} passages of {corpora} for the WSJ"
    if number == "42":
        recipe = read.parameters("42")["recipe"]
        return f"{model}; then {recipe['steps'] * recipe['batch_size']:,} more for each setting"
    if number == "41":
        earlier = "our rebuilds of LCD and UNC, and a public UNC on summeval"
        return f"{encoder}{head_start} for XLNet; {seen:,} passages; {earlier}"
    return model


PAPER = Paper("coherence", {"40": TRAINING, "41": TESTS, "42": SWEEPS}, setup)
