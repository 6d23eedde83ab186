"""The claims of the talk on word ordering. All are differences in BLEU, at beam 64 unless the rule says otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from reorderlib.lab import gates, measures
from reorderlib.lab.claims import Claim, Records
from reorderlib.lab.claims.papers import Paper, Talk

talk = Talk("Schmaltz et al. 2016", Path(__file__).parents[1] / "published.csv")
BLEU = 0.5  # the margin: under half of the smallest difference that is claimed below
TREEBANK = 40_000  # about as many training sentences as the paper has
WORDS, BNPS = "WORDS", "WORDS+BNPs"
ON = {WORDS: "on single words", BNPS: "with noun phrases kept whole"}


# Notebook 31: the language models against each other. The n-gram model only counts, so it needs no gate.


@dataclass(frozen=True)
class Cell:
    """A cell of the talk's grid, which is validation data."""

    model: str
    task: str = WORDS
    beam: int = 64
    future_cost: bool = True
    extra_text: bool = False

    @property
    def training(self) -> str:
        return f"{self.task}, extra text" if self.extra_text else self.task

    @property
    def published(self) -> dict[str, str]:
        name = {"n-gram": "NGram", "LSTM": "LSTM"}[self.model] + "+GW" * self.extra_text
        system = name + ", no future cost" * (not self.future_cost)
        return {"system": system, "dataset": self.task, "setting": str(self.beam)}

    def rows(self, read: Records) -> pd.DataFrame:
        records = "31_ngram" if self.model == "n-gram" else "31_lstm"
        return read(records, model=self.model, task=self.training, beam=self.beam, future_cost=self.future_cost)


def lstm_gate(read: Records, trainings: list[str], corpus: str = "corpus") -> str:
    dataset = Path(read.parameters("31")[corpus]).name
    return gates.language_model(read("31_curves", system="LSTM", dataset=dataset, task=trainings))


def helps(text: str, rule: str, better: Cell, **change: object) -> Claim:
    worse = replace(better, **change)
    both = {column: [value, worse.published[column]] for column, value in better.published.items()}
    trainings = [cell.training for cell in (better, worse) if cell.model == "LSTM"]
    return Claim(
        text,
        talk.cite("beam size", **both),
        f"BLEU, {rule}",
        lambda read: measures.bleu_gap(better.rows(read), worse.rows(read)),
        margin=BLEU,
        gate=(lambda read: lstm_gate(read, trainings)) if trainings else None,
        figure="grid",
        theirs=talk.value("beam size", **better.published) - talk.value("beam size", **worse.published),
    )


def in_the_table(task: str, a: str, b: str) -> dict[str, object]:
    """A claim's `published` and `theirs`, from the talk's tables of test results."""
    first, second = (talk.value("word ordering", dataset=task, system=system) for system in (a, b))
    return {"published": talk.cite("word ordering", dataset=task, system=[a, b]), "theirs": first - second}


MODELS = ["n-gram", "LSTM"]
GRID = [
    *(
        helps(f"The future cost helps the {m}", "with minus without, on WORDS", Cell(m), future_cost=False)
        for m in MODELS
    ),
    *(helps(f"A wider beam helps the {m}", "beam 512 minus 64, on WORDS", Cell(m, beam=512), beam=64) for m in MODELS),
    *(
        helps(f"The LSTM beats the n-gram {ON[task]}", "LSTM minus n-gram", Cell("LSTM", task), model="n-gram")
        for task in (WORDS, BNPS)
    ),
    Claim(
        "The LSTM beats the n-gram, given a Treebank's worth of text",
        rule="BLEU on the second corpus, LSTM minus n-gram",
        measure=lambda read: measures.bleu_gap(*(read("31_second", model=model) for model in ("LSTM", "n-gram"))),
        margin=BLEU,
        gate=lambda read: lstm_gate(read, [WORDS], "second_corpus"),
        figure="grid",
        **in_the_table(WORDS, "LSTM-64", "NGram-64"),
    ),
    helps(
        "Keeping noun phrases whole makes word ordering easier", f"{BNPS} minus WORDS", Cell("n-gram", BNPS), task=WORDS
    ),
    helps(
        f"Extra unannotated text helps the LSTM {ON[WORDS]}",
        "with minus without, at beam 512 (at 64 the talk has no gain)",
        Cell("LSTM", beam=512, extra_text=True),
        extra_text=False,
    ),
    helps(
        f"Extra unannotated text helps the LSTM {ON[BNPS]}",
        "with minus without",
        Cell("LSTM", BNPS, extra_text=True),
        extra_text=False,
    ),
]


# Notebook 32: the language models against the syntactic system.

THEIR_NAMES = {
    "syntactic": "ZGen-64",
    "syntactic + POS": "ZGen-64+POS",
    "syntactic + POS + LM": "ZGen-64+LM+GW+POS",
    "n-gram, no future cost": "NGram-64, no future cost",
    "n-gram": "NGram-64",
    "LSTM": "LSTM-64",
}


def contest_gate(task: str, *systems: str) -> Callable[[Records], str]:
    def gate(read: Records, system: str) -> str:
        curve = read("32_curves", task=task, system=system)
        return gates.language_model(curve) if system == "LSTM" else gates.linearizer(curve)

    return lambda read: "; ".join(gate(read, system) for system in systems if not system.startswith("n-gram"))


def scarce_text(read: Records) -> str:
    """A language model's lead over a system that is also given trees changes with the amount of text."""
    sentences = read("32_contest").n_train.max()
    return f"at {sentences:,} sentences" if sentences < TREEBANK / 2 else ""


def beats(text: str, task: str, a: str, b: str, longer_than: int = 0) -> Claim:
    def side(read: Records, system: str) -> pd.DataFrame:
        return read("32_contest", task=task, system=system).query(f"n_words > {longer_than}")

    def growth(read: Records) -> str:
        rows = read("32_sizes", task=task).query(f"n_words > {longer_than}")
        rows = rows[rows.share == rows.share.min()]
        change = measures.bleu_gap_change([side(read, a), side(read, b)], [rows[rows.system == s] for s in (a, b)])
        return f"From {rows.n_train.max():,} training sentences to all of ours, the lead changes by {change:+.1f}"

    tested = f"{task} above {longer_than} words" if longer_than else task
    by_length = {"published": talk.slide("Performance by sentence length"), "figure": "length"}
    overall = in_the_table(task, THEIR_NAMES[a], THEIR_NAMES[b]) | {"figure": "contest"}
    return Claim(
        text,
        rule=f"BLEU on {tested}, {a} minus {b}",
        measure=lambda read: measures.bleu_gap(side(read, a), side(read, b)),
        margin=BLEU,
        gate=contest_gate(task, a, b),
        confound=None if a.startswith("syntactic") else scarce_text,  # two syntactic systems lack text alike
        also=growth,
        **(by_length if longer_than else overall),
    )


CONTEST = [
    *(beats(f"An n-gram beats the syntactic system {ON[t]}", t, "n-gram", "syntactic") for t in (WORDS, BNPS)),
    beats("An n-gram with no future cost beats the syntactic system", WORDS, "n-gram, no future cost", "syntactic"),
    beats("Part-of-speech tags help the syntactic system", BNPS, "syntactic + POS", "syntactic"),
    beats("An LSTM beats the syntactic system with tags", BNPS, "LSTM", "syntactic + POS"),
    beats("An n-gram beats the syntactic system on long sentences", BNPS, "n-gram", "syntactic", longer_than=30),
    beats("An n-gram beats syntax plus tags plus a language model", BNPS, "n-gram", "syntactic + POS + LM"),
]


def setup(read: Records, number: str) -> str:
    used = read.parameters(number)
    lstm = used["grid_lstm" if number == "31" else "lstm"]
    size = f"an LSTM of {lstm.get('layers', 1)} x {lstm['size']} units for 2 x 650"
    if number == "31":
        corpora = " and ".join(Path(used[name]).name for name in ("corpus", "second_corpus"))
        return f"{corpora} for the Treebank; {Path(used['extra_corpus']).name} for Gigaword; {size}"
    return f"{read('32_contest').n_train.max():,} training sentences; our own linearizer for ZGen; {size}"


PAPER = Paper("word ordering", {"31": GRID, "32": CONTEST}, setup)
