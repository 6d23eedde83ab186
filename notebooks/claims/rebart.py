"""The claims of the Re-BART talk. Each is judged on the paper's marker head, never on our pointer head."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import permutations
from reorderlib.errors import Unavailable
from reorderlib.lab import gates, measures, plots
from reorderlib.lab.claims import EITHER_WAY, Claim, Records, above, below
from reorderlib.lab.claims.papers import Paper, Talk
from reorderlib.stats.intervals import Effect

talk = Talk("Basu Roy Chowdhury et al. 2021", Path(__file__).parents[1] / "published.csv")
MARKER, SMALL_MARKER = "marker head (paper)", "small marker head"

# The margins. The talk's charts carry no numbers, so these and the thresholds below are ours.
TAU = 0.03  # one more pair of sentences in order, in every seventh five-sentence story
PMR = 0.03
SHARE = 0.05  # of sentences or of outputs


# Notebooks 10 to 15: one model for each corpus, and what its predictions show.


def dev_gate(read: Records, corpus: str) -> str:
    curves = read("10_curves", system=MARKER)
    if corpus not in set(curves.dataset):  # neurips-standard is a test set of neurips
        corpus = corpus.removesuffix("-standard")
    return gates.orderer(read("10_curves", system=MARKER, dataset=corpus))


def passing(read: Records, rows: pd.DataFrame, gate: Callable[[Records, str], str] = dev_gate) -> dict[str, str]:
    """The corpora among `rows` whose model passes its gate, with what the gate found."""
    found = {}
    for corpus in sorted(set(rows.dataset)):
        with contextlib.suppress(Unavailable):
            found[corpus] = gate(read, corpus)
    return found


def on_competent(
    rows_of: Callable[[Records], pd.DataFrame],
    measure: Callable[[pd.DataFrame], Effect],
    gate: Callable[[Records, str], str] = dev_gate,
) -> dict[str, Callable]:
    """A claim's `measure` and `gate`. It is judged on the corpora whose model passes, and needs one."""

    def measured(read: Records) -> Effect:
        rows = rows_of(read)
        return measure(rows[rows.dataset.isin(passing(read, rows, gate) or rows.dataset)])

    def gated(read: Records) -> str:
        rows = rows_of(read)
        facts = [fact for found in passing(read, rows, gate).values() for fact in found.split("; ")]
        return "; ".join(dict.fromkeys(facts)) or gate(read, max(rows.dataset))  # which says why not

    return {"measure": measured, "gate": gated}


def predictions(read: Records) -> pd.DataFrame:
    return read("10_predictions", system=MARKER)


def of_varied_length(read: Records) -> pd.DataFrame:
    rows = predictions(read)
    rows = rows[rows.n_sentences.groupby(rows.dataset).transform(lambda n: n.max() > n.median())]
    if rows.empty:
        raise Unavailable("the marker head was tested on no corpus whose documents differ in length")
    return rows


def control(read: Records, name: str, default: str) -> pd.DataFrame:
    """The records of a controlled experiment. Those that name no corpus ran on the `default` one."""
    rows = read(name, system=MARKER)
    return rows if "dataset" in rows else rows.assign(dataset=default)


def on_first_corpus(name: str) -> Callable[[Records], pd.DataFrame]:
    return lambda read: control(read, name, read.parameters("10")["corpus"])


def cut_documents(read: Records) -> pd.DataFrame:
    """Only where lengths vary: a five-sentence story cut to three has lost its ending, and is another kind of text."""
    varied = sorted(set(of_varied_length(read).dataset))
    rows = control(read, "12_lengths", varied[0]).query("n_sentences >= 3")
    rows = rows[rows.dataset.isin(varied)]
    if rows.empty:
        raise Unavailable("the control ran on no corpus whose documents differ in length")
    return rows


def most_minus_least(rows: pd.DataFrame, column: str) -> Effect:
    levels = rows.groupby(["dataset", "id"])[column]
    most, least = (rows[rows[column] == levels.transform(end)] for end in ("max", "min"))
    return measures.gap(most, least, "tau", by_dataset=True)


def long_minus_short(rows: pd.DataFrame, metric: str = "tau") -> Effect:
    long = rows.n_sentences > rows.groupby("dataset").n_sentences.transform("median")
    return measures.unpaired_gap(rows[long], rows[~long], metric, by_dataset=True)


def perfect_matches_by_length(read: Records) -> str:
    gap = long_minus_short(of_varied_length(read), "pmr")
    return f"In perfect match ratio the difference is {gap:+.2f}, though that of a guess falls with length too"


def by_sentence(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reset_index(drop=True).explode(["gold", "predicted"])
    rows = rows.assign(position=rows.groupby(level=0).cumcount()).reset_index(drop=True)
    return rows.assign(correct=rows.gold == rows.predicted, moved=(rows.gold - rows.position).abs() / rows.n_sentences)


def ends_minus_middle(rows: pd.DataFrame) -> Effect:
    rows = by_sentence(rows)
    at_an_end = (rows.position == 0) | (rows.position == rows.n_sentences - 1)
    return measures.gap(rows[at_an_end], rows[~at_an_end], by_dataset=True)


def swaps_of_a_wrong_guess(n: int) -> float:
    """A random order has 1 + 1/2 + ... + 1/n cycles on average, and one in n! of them is right."""
    return (n - sum(1 / k for k in range(1, n + 1))) / (1 - 1 / math.factorial(n))


def mistakes_minus_guesses(rows: pd.DataFrame) -> Effect:
    rows = rows[rows.pmr == 0]
    if rows.empty:
        raise Unavailable("the model made no mistake")
    swaps = list(map(permutations.swap_distance, rows.predicted, rows.gold))
    return measures.mean(rows.assign(extra=swaps - rows.n_sentences.map(swaps_of_a_wrong_guess)), "extra")


def displacement_slope(rows: pd.DataFrame) -> Effect:
    return measures.slope(by_sentence(rows), "moved", "correct", within=["dataset", "n_sentences", "position"])


def attention_near_markers(rows: pd.DataFrame) -> Effect:
    near = (rows["markers"] + 2 * rows["their neighbours"]) / 3
    return measures.mean(rows.assign(excess=near - 1), "excess")


def beats_published(metric: str, name: str, margin: float) -> Claim:
    wanted = {"system": "BERSON", "dataset": "neurips", "metric": metric}
    return Claim(
        f"Re-BART beats BERSON's published {name} on NeurIPS",
        talk.cite("sentence ordering", **wanted),
        f"{plots.METRIC_NAMES[metric]} on the standard test abstracts, minus BERSON's",
        **on_competent(
            lambda read: read("10_predictions", system=MARKER, dataset="neurips-standard"),
            lambda rows: measures.mean(rows, metric).shifted(-talk.value("sentence ordering", **wanted)),
        ),
        margin=margin,
        figure="learning_curves",
    )


ANALYSES = {
    "10": [
        Claim(
            "Ordering can be learned as text-to-marker generation",
            talk.slide("Takeaways"),
            "tau",
            **on_competent(predictions, lambda rows: measures.mean(rows, "tau", by_dataset=True)),
            holds=above(0.5),  # three pairs in four are in order
            margin=TAU,
            figure="learning_curves",
        ),
        beats_published("tau", "tau", TAU),
        beats_published("pmr", "PMR", PMR),
    ],
    "11": [
        Claim(
            "More shuffling makes sentence ordering harder, at equal length",
            talk.slide("Effect of Shuffling"),
            "tau, most minus least shuffled, on the same documents",
            **on_competent(on_first_corpus("11_degrees"), lambda rows: most_minus_least(rows, "swaps")),
            holds=below(0),
            margin=TAU,
            figure="shuffle_degree",
        )
    ],
    "12": [
        Claim(
            "Documents with more sentences are harder to order",
            talk.slide("Effect of Input Length"),
            "tau, documents of more than the median length minus the rest, as in the talk",
            **on_competent(of_varied_length, long_minus_short),
            holds=below(0),
            margin=TAU,
            figure="input_length",
            also=perfect_matches_by_length,
        ),
        Claim(
            "A document is harder to order whole than cut short",
            talk.slide("Effect of Input Length"),
            "tau, the longest cut minus the first three sentences of the same documents",
            **on_competent(cut_documents, lambda rows: most_minus_least(rows, "n_sentences")),
            holds=below(0),
            margin=TAU,
            figure="input_length",
        ),
    ],
    "13": [
        Claim(
            "First and last sentences are easier to place than middle ones",
            talk.slide("Effect of Sentence Position"),
            "accuracy, first and last sentences minus the middle ones",
            **on_competent(predictions, ends_minus_middle),
            margin=SHARE,
            figure="sentence_position",
        )
    ],
    "14": [
        Claim(
            "Wrong predictions are near the right order",
            talk.slide("Prediction Displacement"),
            "swaps from gold, minus those of a wrong random order",
            **on_competent(predictions, mistakes_minus_guesses),
            holds=below(0),
            margin=0.25,
            figure="prediction_displacement",
        ),
        Claim(
            "Accuracy varies with how far a sentence was moved",
            talk.slide("Sentence Displacement"),
            "slope of accuracy on displacement, among sentences at the same position",
            **on_competent(predictions, displacement_slope),
            holds=EITHER_WAY,  # the talk names no direction
            margin=2 * SHARE,  # that share of sentences, across half a document
            figure="sentence_displacement",
        ),
    ],
    "15": [
        Claim(
            "The decoder's attention gathers near the sentence markers",
            talk.slide("Cross-Attention Visualization"),
            "attention on a marker and its two neighbours over that on three average tokens, minus 1",
            **on_competent(on_first_corpus("15_attention"), attention_near_markers),
            margin=0.25,
            figure="concentration",
        )
    ],
}


# Notebooks 16 to 19: comparisons, in which both sides must pass the gate.

MARKERS, TEXT = "text-to-marker", "text-to-text"


def formats(read: Records, family: str, form: str) -> pd.DataFrame:
    rows = read("16_formats", format=form)
    rows = rows[rows.backbone.str.contains(family, case=False)]
    if rows.empty:
        raise Unavailable(f"notebook 16 ran no {family} with {form}")
    return rows


def formats_gate(*models: tuple[str, str]) -> Callable[[Records], str]:
    def gate(read: Records) -> str:
        systems = [
            f"{name}, {form}" for family, form in models for name in formats(read, family, form).backbone.unique()
        ]
        return gates.orderer(read("16_curves", system=systems))

    return gate


def unequal_backbones(read: Records) -> str:
    """A backbone's name ends in its size."""
    bart, t5 = (formats(read, family, MARKERS).backbone.iloc[0] for family in ("BART", "T5"))
    return "" if bart.rpartition("-")[2] == t5.rpartition("-")[2] else f"{bart} against {t5}"


def only_stories(read: Records) -> str:
    """Five short, plain sentences are the easiest text to copy."""
    return "on ROCStories alone" if set(formats(read, "BART", TEXT).dataset) == {"rocstories"} else ""


def format_beats(text: str, a: tuple[str, str], b: tuple[str, str]) -> Claim:
    return Claim(
        text,
        talk.slide("Results - BART vs T5"),
        f"tau, {' '.join(a)} minus {' '.join(b)}",
        lambda read: measures.gap(formats(read, *a), formats(read, *b), "tau"),
        margin=TAU,
        gate=formats_gate(a, b),
        figure="formats",
    )


def text_fault(text: str, rule: str, *faults: str) -> Claim:
    def measure(read: Records) -> Effect:
        rows = formats(read, "BART", TEXT)
        return measures.mean(rows.assign(fault=rows[list(faults)].sum(axis=1) > 0), "fault")

    return Claim(
        text,
        talk.slide("Re-order BART"),
        f"share of BART's outputs {rule}",
        measure,
        above(0.1),
        SHARE,
        formats_gate(("BART", TEXT)),
        "formats",
        confound=only_stories,
        also=lambda read: f"The rate is {measure(read):.3f}. The talk gives none, so the threshold is ours",
    )


def ablation(text: str, variant: str) -> Claim:
    def gate(read: Records) -> str:
        whole = gates.orderer(read("17_curves", system="unablated"))
        return f"{whole}; {gates.orderer(read('17_curves', system=variant), lowest=-1)}"  # it may never learn

    return Claim(
        text,
        talk.slide("Ablations"),
        f"tau, unablated minus {variant} (the slide does not name its ablations, so this is our reading)",
        lambda read: measures.gap(*(read("17_ablations", system=s) for s in ("unablated", variant)), "tau"),
        margin=TAU,
        gate=gate,
        figure="ablations",
    )


def beats(opponent: str, corpora: list[str]) -> Claim:
    def as_run(read: Records) -> list[str]:
        """A corpus counts with its own test split or with the standard one."""
        names = {name.removesuffix("-standard"): name for name in read("18_systems").dataset}
        return [names.get(name, name) for name in corpora]

    def measure(read: Records, ours: str = MARKER) -> Effect:
        sides = (read("18_systems", system=system, dataset=as_run(read)) for system in (ours, opponent))
        return measures.gap(*sides, "tau", by_dataset=True)

    def unequal_sizes(read: Records) -> str:
        """The paper's opponents are smaller too: bart-large has nearly four times the weights of BERT-base."""
        ours, theirs = (read("18_systems", system=system).weights.max() for system in (MARKER, opponent))
        return f"{ours:.0f} million weights against {theirs:.0f} million" if ours > 4 * theirs else ""

    def on_the_small_backbone(read: Records) -> str:
        backbone = read("18_systems", system=SMALL_MARKER).backbone.iloc[0]
        return f"On {backbone}, Re-BART's lead is {measure(read, SMALL_MARKER):+.3f}"

    return Claim(
        f"Re-BART beats {opponent}",
        talk.slide("Results"),
        f"difference in tau on {' and '.join(corpora)}",
        measure,
        margin=TAU,
        gate=lambda read: gates.orderer(read("18_curves", system=[MARKER, opponent], dataset=as_run(read))),
        figure="corpora",
        confound=unequal_sizes,
        also=on_the_small_backbone,
    )


def away_from_plots(read: Records) -> pd.DataFrame:
    """Each document of another corpus, with its tau under the model of movie plots and under its own corpus's."""
    away = read("19_transfer", system=MARKER, source="movie-plots").query("source != dataset")
    home = read("19_transfer", system=MARKER).query("source == dataset").groupby(["dataset", "id"]).tau.mean()
    rows = away.join(home.rename("at_home"), on=["dataset", "id"], how="inner")
    if rows.empty:
        raise Unavailable("no other corpus was tested with both its own model and that of movie-plots")
    return rows


def weak_home_models(read: Records) -> str:
    """A corpus's own model is a low bar if a third corpus's model does as well there."""
    rows = read("19_transfer", system=MARKER).query("source != 'movie-plots'")
    taus = rows.groupby(["source", "dataset"], as_index=False).tau.mean()
    home = taus[taus.source == taus.dataset].set_index("dataset").tau
    away = taus[taus.source != taus.dataset]
    return "against weak home models" if (away.tau >= away.dataset.map(home)).any() else ""


def lowest_share(read: Records) -> str:
    shares = {name: measures.ratio(rows, "tau", "at_home") for name, rows in away_from_plots(read).groupby("dataset")}
    corpus = min(shares, key=lambda name: shares[name].value)
    return f"The share is lowest on {corpus}, at {shares[corpus]:.2f}"


def transfer_gate(read: Records, corpus: str) -> str:
    return gates.orderer(read("18_curves", system=MARKER, dataset=["movie-plots", corpus]))


COMPARISONS = {
    "16": [
        format_beats("Text-to-marker beats text-to-text with BART", ("BART", MARKERS), ("BART", TEXT)),
        format_beats("Text-to-marker beats text-to-text with T5", ("T5", MARKERS), ("T5", TEXT)),
        replace(
            format_beats("BART orders sentences better than T5", ("BART", MARKERS), ("T5", MARKERS)),
            confound=unequal_backbones,
        ),
        text_fault("Text-to-text often writes words that are not in the input", "with a new word", "invented words"),
        text_fault(
            "Text-to-text is prone to repeat or drop sentences",
            "that repeat or drop a sentence",
            "repeated sentences",
            "dropped sentences",
        ),
    ],
    "17": [
        ablation("Markers in the input help Re-BART", "no markers"),
        ablation("Numbering the markers in order helps Re-BART", "random marker numbers"),
    ],
    "18": [
        *(beats(opponent, ["rocstories", "neurips"]) for opponent in ("HAN", "RankTxNet", "FUDecoder")),
        beats("BERSON", ["rocstories"]),  # it encodes every pair of sentences, so only short documents are affordable
        Claim(
            "Re-BART is the state of the art on seven corpora",
            talk.slide("Takeaways"),
            "This needs bart-large and its four opponents, each trained in full on all seven",
            figure="corpora",
            beyond="untestable",
        ),
    ],
    "19": [
        Claim(
            "Re-BART does well on corpora that it was not trained on",
            talk.slide("Takeaways"),
            "tau of the model of movie plots on other corpora, as a share of their own models'",
            **on_competent(away_from_plots, lambda rows: measures.ratio(rows, "tau", "at_home"), transfer_gate),
            holds=above(0.75),
            margin=SHARE,
            figure="transfer",
            confound=weak_home_models,
            also=lowest_share,
        )
    ],
}


def instead(ours: str, theirs: str) -> str:
    return Path(ours).name + f", not {theirs}" * (Path(ours).name != theirs)


def adapter(settings: dict[str, Any]) -> str:
    return ", with a low-rank adapter" if settings.get("adapter_rank") else ""


def budget(rows: pd.DataFrame) -> str:
    """How many documents the trained models of these records saw: one count, or the least and the most."""
    seen = rows.seen[rows.seen > 0]
    return " to ".join(f"{count:,.0f}" for count in sorted({seen.min(), seen.max()})) + " documents"


def model_in_words(used: dict[str, Any]) -> str:
    head = "our pointer head on " if used["settings"].get("head") == "pointer" else ""
    return head + instead(used["backbone"], "bart-large") + adapter(used["settings"])


def analyses_setup(read: Records) -> str:
    used, seen = read.parameters("10"), read("10_curves", system=MARKER).groupby("dataset").examples.max()
    model = instead(used["backbone"], "bart-large") + adapter(used.get("settings", {}).get("marker", {}))
    training = " and ".join(f"{count:,} examples (with repeats) of {corpus}" for corpus, count in seen.items())
    return f"{model}; trained on {training}"


def formats_setup(read: Records) -> str:
    used = read.parameters("16")
    backbones = " and ".join(Path(name).name for name in used["backbones"])
    return f"{backbones}{adapter(used['settings'])}, each trained on {budget(read('16_formats'))}"


def ablations_setup(read: Records) -> str:
    return f"{model_in_words(read.parameters('17'))}; trained on {budget(read('17_ablations'))}"


def corpora_setup(read: Records) -> str:
    rows = read("18_systems")
    ours = rows[rows.system.isin([MARKER, "pointer head (ours)"])]
    return f"{model_in_words(read.parameters('18'))}; trained on {budget(ours)}"


def contest_setup(read: Records) -> str:
    rows = read("18_systems")
    encoders = rows.backbone[~rows.system.str.contains(" head")].dropna().unique()
    return f"{corpora_setup(read)}; our rebuilds of the opponents, on {' and '.join(encoders)}"


SETUPS = {"16": formats_setup, "17": ablations_setup, "18": contest_setup, "19": corpora_setup}
SETUPS |= dict.fromkeys(ANALYSES, analyses_setup)

PAPER = Paper("Re-BART", ANALYSES | COMPARISONS, lambda read, number: SETUPS[number](read))
