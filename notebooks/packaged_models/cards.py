"""What the packaged models' cards say. Their numbers come from the records, so they follow any further training."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from reorderlib import lab, packaged, stats
from reorderlib.models import cards

from .plans import Plan, Stage

WIKIPEDIA = (
    "BART's pretraining saw Wikipedia, and taught it to restore shuffled sentences and missing words. "
    "So it may know a text from Wikipedia already, and do better there than on a text that is new to it."
)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _write(folder: Path, sections: dict[str, cards.Content], summary: str, mixes: Iterable[Iterable[str]]) -> None:
    corpora = sorted({corpus for mix in mixes for corpus in mix} & packaged.TERMS.keys())  # your own text has none
    cards.write(folder, packaged.PREFIX + folder.name, sections, summary=summary, corpora=corpora)


def orderer_limits(records: pd.DataFrame) -> list[str]:
    """Where one orderer fails, by its records."""
    answers = records[records.given == "shuffled"]
    drafts = records[records.given == "in order"]
    tau = answers.groupby("dataset").tau.mean()
    lengths = pd.cut(answers.n_sentences, [0, 5, 8, float("inf")], labels=["up to 5", "6-8", "9 or more"])
    right = [f"{length}, {pmr.sum():.0f} of {len(pmr)}" for length, pmr in answers.groupby(lengths, observed=True).pmr]
    changed = stats.share(1 - drafts.pmr, [1] * len(drafts))
    return [
        f"It is weakest on {tau.idxmin()}, with tau {tau.min():.2f}.",
        f"Wholly right answers, by number of sentences: {'; '.join(right)}.",
        f"Of {changed.n} texts that were already in order, it changed {changed:.0%}. Treat a change as a suggestion.",
    ]


def write_orderer(
    folder: Path,
    stages: list[Stage],
    kinds: Plan,
    beam_size: int,
    *,
    records: pd.DataFrame,
    summary: pd.DataFrame,
    calibration: pd.DataFrame,
) -> None:
    """The card of one of notebook 60's models, from its own rows of that notebook's tables."""
    mixes, training = [stage["mix"]["counts"] for stage in stages], []
    for mix, stage in zip(mixes, stages, strict=True):
        read = ", ".join(f"{count:,} `{corpus}`" for corpus, count in mix.items())
        training.append(f"{read} documents; {cards.in_words(stage['recipe'])}.")
    scores = lab.with_intervals(summary, ["dataset", "n"], "metric", 2)
    scores.insert(1, "corpora", [", ".join(kinds[kind]["corpora"]) for kind in scores.dataset])
    scores.insert(2, "sentences", ["{}-{}".format(*kinds[kind]["lengths"]) for kind in scores.dataset])
    bins = calibration.assign(said=calibration.said.map("{:.2f}".format), metric="wholly right")
    bins = lab.with_intervals(bins, ["said", "n"], "metric", 2)
    untried = "It has been trained and tested on English prose alone: not on recipes, instructions, lists or dialogue."
    sections: dict[str, cards.Content] = {
        "Training": cards.numbered(training),
        f"Scores on the {records.split.iloc[0]} split": [
            f"With a beam of {beam_size}, and 95% intervals. "
            "Tau is 1 for the true order and 0 for a guess; pmr is the share of wholly right answers.",
            scores.rename(columns={"dataset": "kind of text"}),
            WIKIPEDIA,
        ],
        "Calibration": bins.rename(columns={"said": "mean confidence"}),
        "Where it fails": _bullets([*orderer_limits(records), untried]),
    }
    _write(folder, sections, "It has the paper's marker head. Notebook 60 made it, in one run.", mixes)


def _passages(stage: Stage) -> str:
    corpora = ", ".join(f"{share:.0%} `{corpus}`" for corpus, share in stage["shares"].items())
    faults = ", ".join(f"{share:.0%} {fault}" for fault, share in stage["faults"].items())
    size = "{} to {} whole sentences and at most {} words".format(*stage["lengths"], stage["most_words"])
    return f"passages of {size}: {corpora}. Each met {stage['n_negatives']} negatives: {faults}."


def _scorer_training(stages: list[Stage]) -> Iterator[str]:
    for passages, alike in itertools.groupby(enumerate(stages, 1), lambda numbered: _passages(numbered[1])):
        numbers = [k for k, _ in alike]
        if len(numbers) == 1:
            which = "The first stage" if numbers == [1] else f"Stage {numbers[0]}"
        elif numbers == list(range(2, len(stages) + 1)):
            which = "The later stages"
        else:
            which = f"Stages {numbers[0]} to {numbers[-1]}"
        yield f"{which} read {passages}"
    yield "No passage shares a sentence with a test set."
    yield cards.numbered([f"{stage['total']:,} passages; {cards.in_words(stage['recipe'])}." for stage in stages])


def other_measures(summary: pd.DataFrame) -> list[str]:
    """A scorer's agreement with people's ratings."""
    rows = summary[summary.metric.str.match("tau|alpha")].itertuples()
    return [f"`{row.dataset}`, {row.metric}: {row.value:.2f} [{row.low:.2f}, {row.high:.2f}]." for row in rows]


def scorer_limits(ours: pd.DataFrame, trivial: pd.DataFrame, noticed: pd.DataFrame) -> list[str]:
    """Where a scorer fails, by its accuracies, the best trivial scorer's, and how often it notices each fault."""
    hardest = noticed.loc[noticed.value.idxmin()]
    free = ours.dataset.map(trivial.set_index("dataset").value)
    return [
        *(f"On `{name}` it is not clearly better than a trivial scorer." for name in ours.dataset[ours.low <= free]),
        f"The fault that it notices least is *{hardest.fault}*, in {hardest.value:.0%} of passages.",
        "A single sentence has no order, and the model was never trained on one. Its score means nothing.",
    ]


def write_scorer(
    folder: Path,
    stages: list[Stage],
    about: str,
    split: str,
    *,
    accuracies: pd.DataFrame,
    caveat: str,
    summary: pd.DataFrame,
    noticed: pd.DataFrame,
    length_bias: str,
    limits: list[str],
) -> None:
    """The card of one of notebook 61's models, from that notebook's tables and conclusions."""
    limits = list(limits)
    if window := stages[0]["settings"].get("window"):
        limits.append(
            f"A text is read {window} sentences at a time, so a fault between distant sentences goes unseen, "
            "and one fault in a long text moves the mean only a little."
        )
    limits.append("It knows English prose alone, and says nothing of whether a text is true or grammatical.")
    sections: dict[str, cards.Content] = {
        "Training": list(_scorer_training(stages)),
        f"Scores on the {split} split": [
            "How often the better of two texts scores higher, with 95% intervals over n sources. A tie is not a win. "
            "The last column is from the talk of Jwalapuram et al. 2022, on whole test sets and on whole WSJ articles.",
            accuracies,
            caveat,
            _bullets(other_measures(summary)),
            "Held-out passages of the training corpora, against a copy with each fault:",
            lab.with_intervals(noticed.assign(metric="intact text wins"), ["fault", "n"], "metric", 2),
        ],
        "Length": f"{length_bias} Compare texts of about one length.",
        "Where it fails": _bullets(limits),
    }
    _write(folder, sections, f"{about} Notebook 61 made the model, in one run.", [stage["shares"] for stage in stages])


def write_bag_bart(folder: Path, stages: list[Stage], scores: dict[str, pd.DataFrame]) -> None:
    """The card of notebook 33's model. `scores` has that notebook's tables, by their captions."""
    most_words, training = stages[0]["most_words"], []
    for stage in stages:
        read = ", ".join(f"{count:,} of `{corpus}`" for corpus, count in stage["mix"].items())
        training.append(f"{read}: {cards.in_words(stage['recipe'])}.")
    limits = [
        "It knows English alone, split into words as in the Penn Treebank, with punctuation apart.",
        "Many bags have several good orders, and it gives one. "
        "The longer the bag, the less likely that it is the writer's.",
        f"It was trained on no sentence of over {most_words} words, and on none with phrases kept whole.",
    ]
    sections: dict[str, cards.Content] = {
        "Training": [f"Each stage read sentences of at most {most_words} words.", cards.numbered(training)],
        "Scores": [*itertools.chain.from_iterable(scores.items()), WIKIPEDIA],
        "Where it fails": _bullets(limits),
    }
    summary = "It follows Ou et al. 2022. Notebook 33 made it, in one run."
    _write(folder, sections, summary, [stage["mix"] for stage in stages])
