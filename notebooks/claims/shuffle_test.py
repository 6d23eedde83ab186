"""The claims of the talk on the shuffle test. Each is judged on the talk's own models, never on our additions."""

import runpy
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from reorderlib.errors import Unavailable
from reorderlib.lab import gates, measures
from reorderlib.lab.claims import EITHER_WAY, Claim, Needs, Records, above, below
from reorderlib.lab.claims.papers import Paper, Talk
from reorderlib.stats import intervals
from reorderlib.stats.intervals import Effect

talk = Talk("Laban et al. 2021", Path(__file__).parents[1] / "published.csv")
scorer_gates = runpy.run_path(str(Path(__file__).with_name("_scorer_gates.py")))
ACCURACY = 0.02  # the margin: half of the smallest difference that is claimed below
ABOUT = 0.05  # "about 75%" means within this much
AGREEMENT, AGREEMENT_PAIRS = 0.95, 100  # of the masked estimate with exact scores
MODELS = {  # the talk's names, and the hub's
    "GPT2-base": "gpt2",
    "GPT2-medium": "gpt2-medium",
    "GPT2-large": "gpt2-large",
    "BERT-base": "bert-base-uncased",
    "RoBERTa-base": "roberta-base",
}
DOMAINS = {"news": "wsj", "legal": "billsum", "reddit": "reddit-tifu"}
DOWNSTREAM = ["summeval", "insted-wiki", "storycloze"]


def about(level: float) -> tuple[float, float]:
    return round(level - ABOUT, 6), round(level + ABOUT, 6)


def long_enough(rows: pd.DataFrame, sentences: int) -> pd.DataFrame:
    """Accuracy rises with length, so a level needs the protocol's 20 sentences, and a comparison half of them."""
    if (longest := rows.n_sentences.max()) < sentences:
        raise Unavailable(f"our documents have at most {longest} sentences, and this claim needs up to {sentences}")
    return rows


# Notebook 20: language models that never saw a shuffle.


def zero_shot(read: Records, model: str, *domains: str, sentences: int, text: str = "documents") -> pd.DataFrame:
    corpora = [DOMAINS[domain] for domain in domains or DOMAINS]
    return long_enough(read("20_table", system=MODELS[model], text=text, dataset=corpora, block_size=1), sentences)


def shared_text(read: Records, a: str, b: str) -> str:
    """The longest texts that both models have read."""
    rows = read("20_table", system=[MODELS[a], MODELS[b]])
    return "documents" if rows[rows.text == "documents"].system.nunique() == 2 else "shorter"


def estimate_agrees(read: Records, model: str) -> str:
    """Each masked model has its own check: the same noise overturns more outcomes where the margins are small."""
    rows = read("20_agreement", system=MODELS[model])
    if len(rows) < AGREEMENT_PAIRS:
        raise Unavailable(f"{model}'s estimate was checked on {len(rows)} pairs, and needs {AGREEMENT_PAIRS}")
    found = f"{model}'s estimate has the exact outcome on {rows.agrees.mean():.0%} of {len(rows)} pairs"
    if rows.agrees.mean() < AGREEMENT:
        raise Unavailable(f"{found}, and needs {AGREEMENT:.0%}")
    return found


def theirs(model: str, domain: str = "overall") -> float:
    return talk.value("zero-shot", system=model, dataset=domain)


def better(text: str, a: str, b: str) -> Claim:
    def measure(read: Records) -> Effect:
        sides = (zero_shot(read, model, sentences=10, text=shared_text(read, a, b)) for model in (a, b))
        return measures.gap(*sides, by_dataset=True)

    def gate(read: Records) -> str:
        if shared_text(read, a, b) == "documents":
            return "the masked scores are exact"
        return "; ".join(estimate_agrees(read, model) for model in (a, b) if "BERT" in model)

    return Claim(
        text,
        talk.cite("zero-shot", system=[a, b], dataset="overall"),
        f"accuracy over the three domains, {a} minus {b}",
        measure,
        margin=ACCURACY,
        gate=gate if "BERT" in a else None,
        figure="zero_shot",
        theirs=theirs(a) - theirs(b),
    )


def legal_minus_reddit(read: Records) -> Effect:
    return measures.unpaired_gap(*(zero_shot(read, "GPT2-medium", d, sentences=20) for d in ("legal", "reddit")))


def gain_of_the_largest(read: Records) -> str:
    sides = (zero_shot(read, model, sentences=10) for model in ("GPT2-large", "GPT2-base"))
    return f"GPT2-large minus GPT2-base is {measures.gap(*sides, by_dataset=True):+.3f}"


ZERO_SHOT = [
    Claim(
        "The best zero-shot model scores about 90% or more",
        talk.cite("zero-shot", system="GPT2-medium", dataset="overall"),
        "GPT2-medium's accuracy over the three domains",
        lambda read: measures.mean(zero_shot(read, "GPT2-medium", sentences=20), by_dataset=True),
        above(0.85),
        ACCURACY,
        figure="zero_shot",
        theirs=theirs("GPT2-medium"),
    ),
    Claim(
        "Accuracy on the shuffle test varies across domains",
        talk.cite("zero-shot", system="GPT2-medium", dataset=["legal", "reddit"]),
        "GPT2-medium's accuracy, legal minus Reddit",
        legal_minus_reddit,
        EITHER_WAY,
        ACCURACY,
        figure="zero_shot",
        theirs=theirs("GPT2-medium", "legal") - theirs("GPT2-medium", "reddit"),
    ),
    Claim(
        "Even the weakest model, GPT2-base, is strong on legal text",
        talk.cite("zero-shot", system="GPT2-base", dataset="legal"),
        "GPT2-base's accuracy on bills",
        lambda read: measures.mean(zero_shot(read, "GPT2-base", "legal", sentences=20)),
        above(0.85),
        ACCURACY,
        figure="zero_shot",
        theirs=theirs("GPT2-base", "legal"),
    ),
    replace(
        better("Larger models mostly do better on the shuffle test", "GPT2-medium", "GPT2-base"),
        also=gain_of_the_largest,
    ),
    better("A masked model beats a causal one of its size", "RoBERTa-base", "GPT2-base"),
    better("RoBERTa beats BERT", "RoBERTa-base", "BERT-base"),
    Claim(
        "GPT2-base is at chance on news",
        talk.cite("zero-shot", system="GPT2-base", dataset="news"),
        "accuracy, with original and shuffle laid out alike",
        # Short documents only bring a model nearer to chance, so they are fair to this claim.
        lambda read: measures.mean(zero_shot(read, "GPT2-base", "news", sentences=2)),
        about(theirs("GPT2-base", "news")),
        ACCURACY,
        figure="layouts",
        theirs=theirs("GPT2-base", "news"),
    ),
    Claim(
        "Next-sentence prediction is of no use in pretraining",
        talk.slide("Results"),
        "BERT and RoBERTa differ in much else; this needs two pretraining runs",
        figure="zero_shot",
        beyond="untestable",
    ),
    Claim(
        "No test domain overlaps the models' training text",
        talk.slide("Test Domains"),
        "The training text of GPT-2 is not public",
        figure="zero_shot",
        beyond="untestable",
    ),
]


# Notebook 21: blocks.


def blocks(read: Records, **wanted: object) -> pd.DataFrame:
    """The rows of GPT2-medium or, where it did not run, of GPT2-base."""
    model = "gpt2-medium" if "gpt2-medium" in set(read("21_domains").system) else "gpt2"
    return read("21_domains", system=model, **wanted)


def blocks_are_harder(domain: str) -> Claim:
    def measure(read: Records) -> Effect:
        return measures.gap(*(long_enough(blocks(read, dataset=DOMAINS[domain], block_size=k), 10) for k in (5, 1)))

    def score_gaps(read: Records) -> str:
        """Accuracy near 1 cannot show a smaller lead of the original over its shuffle, but the scores can."""
        rows = blocks(read, dataset=DOMAINS[domain], block_size=[1, 5])
        rows = rows[rows.id.isin(rows.id[rows.block_size == 5])].assign(lead=lambda r: r.original - r.shuffled)
        one, five = (measures.mean(rows[rows.block_size == k], "lead") for k in (1, 5))
        return f"The original's lead in mean log-probability is {one:.3f} at k = 1, and {five:.3f} at k = 5"

    at_five, at_one = (talk.value("block size", system="GPT2-medium", dataset=domain, setting=k) for k in "51")
    return Claim(
        f"Shuffles of larger blocks are harder to spot in {domain} text",
        talk.cite("block size", system="GPT2-medium", dataset=domain, setting=["1", "5"]),
        "accuracy, k = 5 minus k = 1, on the same documents",
        measure,
        below(0),
        ACCURACY,
        figure="block_size",
        theirs=at_five - at_one,
        also=score_gaps,
    )


def as_the_authors_count(read: Records) -> Effect:
    rows = long_enough(read("21_domains", system="gpt2-medium", dataset=list(DOMAINS.values()), block_size=[1, 5]), 20)
    unshufflable = rows.query("block_size == 1 and n_sentences <= 5").assign(correct=False)
    return measures.mean(pd.concat([rows[rows.block_size == 5], unshufflable]), by_dataset=True)


HARDEST = {"system": "GPT2-medium", "dataset": "average", "setting": "5"}
BLOCKS = [
    *map(blocks_are_harder, DOMAINS),
    Claim(
        "Accuracy at block size 5 is about 78%",
        talk.cite("block size", **HARDEST),
        "GPT2-medium's accuracy over the domains, where a document with no shuffle fails, as in the authors' code",
        as_the_authors_count,
        about(talk.value("block size", **HARDEST)),
        ACCURACY,
        figure="counting",
        theirs=talk.value("block size", **HARDEST),
    ),
    Claim(
        "People spot shuffles equally well at every block size",
        talk.cite("block size", system="humans"),
        "This needs human judges",
        figure="block_size",
        beyond="untestable",
    ),
]


# Notebook 22: the supervised systems. The classifier is the large one, which takes whole documents.

GRID, EXTENDED, NEURAL, CLASSIFIER = "entity grid", "generative extended grid", "neural grid", "fine-tuned"
COUNTING = (GRID, EXTENDED)  # these come out the same under any seed
YEARS = {GRID: "2008", EXTENDED: "2011", NEURAL: "2017", CLASSIFIER: "2021"}


def supervised(read: Records, kind: str) -> pd.DataFrame:
    if kind == CLASSIFIER:
        return read("22_documents", dataset=DOMAINS["news"])
    rows = read("22_grids", system=kind, test="shuffled", released_order=False)
    return rows.drop(columns="seed", errors="ignore") if kind in COUNTING else rows


def competent(*kinds: str) -> Callable[[Records], str]:
    def gate(read: Records, kind: str) -> str:
        if kind == CLASSIFIER:
            return gates.coherence_model(read("22_curves", system=supervised(read, kind).system.iloc[0]))
        return gates.baseline(read("22_curves", system=kind, released_order=False))

    return lambda read: "; ".join(gate(read, kind) for kind in kinds)


def scores(text: str, kind: str, holds: Callable[[float], tuple[float, float]]) -> Claim:
    level = talk.value("timeline", setting=YEARS[kind])
    return Claim(
        text,
        talk.cite("timeline", setting=YEARS[kind]),
        "accuracy",
        lambda read: measures.mean(supervised(read, kind)),
        holds(level),
        ACCURACY,
        competent(kind),
        "timeline",
        level,
        seeded=kind not in COUNTING,
    )


def beats_the_grid(text: str, kind: str) -> Claim:
    gap, texts = measures.gap, ""
    if kind == CLASSIFIER:
        gap, texts = measures.unpaired_gap, " on other articles of the same newspaper"
    return Claim(
        text,
        talk.cite("timeline", setting=[YEARS[GRID], YEARS[kind]]),
        f"accuracy, minus the entity grid's{texts}",
        lambda read: gap(supervised(read, kind), supervised(read, GRID)),
        margin=ACCURACY,
        gate=competent(kind, GRID),
        figure="timeline",
        theirs=talk.value("timeline", setting=YEARS[kind]) - talk.value("timeline", setting=YEARS[GRID]),
        seeded=kind not in COUNTING,
    )


def home_advantage(read: Records) -> Effect:
    """The zero-shot model takes the same documents, so that a domain which is simply harder does not count."""

    def lead(*domains: str) -> Effect:
        classified = read("22_documents", dataset=[DOMAINS[domain] for domain in domains])
        return measures.gap(classified, zero_shot(read, "GPT2-medium", *domains, sentences=10), by_dataset=True)

    return intervals.weighted_sum([(1, lead("news")), (-1, lead("legal", "reddit"))])


def downstream_lead(read: Records) -> str:
    sides = (read("41_tests", system=system, dataset=DOWNSTREAM) for system in ("pairwise", "gpt2"))
    lead = measures.gap(*sides, by_dataset=True)
    return f"On notebook 41's downstream tests, an encoder trained on shuffles leads zero-shot GPT-2 by {lead:+.3f}"


def on_longer_articles(read: Records) -> str:
    longer = zero_shot(read, "GPT2-base", "news", sentences=6).query("n_sentences > 5").id
    rows = supervised(read, CLASSIFIER)
    return f"On the articles of more than five sentences it has {measures.mean(rows[rows.id.isin(longer)]):.3f}"


def grid_in_its_source(read: Records) -> str:
    return f"On this split, Nguyen and Joty (2017) report {talk.value('grids', system=GRID):.3f} for the entity grid"


SUPERVISED = [
    replace(scores("The entity grid scores about 75%", GRID, about), also=grid_in_its_source),
    beats_the_grid("The extended entity grid beats the plain one", EXTENDED),
    beats_the_grid("A neural network on the entity grid beats the plain grid", NEURAL),
    beats_the_grid("A fine-tuned encoder beats the entity grid", CLASSIFIER),
    replace(
        scores("A fine-tuned encoder is nearly perfect on the shuffle test", CLASSIFIER, lambda x: above(about(x)[0])),
        also=on_longer_articles,
    ),
    Claim(
        "Supervision teaches shuffledness, not coherence",
        talk.slide("Shuffle Test and Supervision"),
        "the classifier's lead over zero-shot GPT2-medium, on news minus on the two other domains",
        home_advantage,
        margin=ACCURACY,
        gate=competent(CLASSIFIER),
        figure="documents",
        also=downstream_lead,
    ),
]


# Notebook 41: the shuffle test against other tests, over many scorers.


def trained_scorers(read: Records) -> dict[str, str]:
    found = scorer_gates["trained_scorers"](read)
    if not found:
        raise Unavailable("no trained scorer has passed its gate")
    return found


def transfer_correlation(read: Records) -> Effect:
    rows = read("41_tests", system=list(trained_scorers(read)), dataset=["permuted wsj", *DOWNSTREAM])
    accuracy = rows.pivot_table("correct", "system", "dataset").dropna()
    return intervals.correlation(accuracy["permuted wsj"], accuracy[DOWNSTREAM].mean(axis=1))


CORRELATION = Claim(
    "The shuffle test correlates only weakly with downstream tasks",
    talk.slide("Shuffle Test and Supervision"),
    "correlation of the two, over the supervised scorers that pass their gates",
    transfer_correlation,
    below(0.5),
    0.1,
    lambda read: "; ".join(trained_scorers(read).values()),
    "scatter",
    needs=Needs(0.55, 1, "scorers"),  # to tell 0 from 0.5 on Fisher's scale, where a scorer has a spread of 1
    beyond="untestable",
)


def setup(read: Records, number: str) -> str:
    if number == "20":
        rows = read("20_table", text="documents")
        sizes = f"{rows.groupby('dataset').id.nunique().max()} documents a domain at most"
        sizes += f", of up to {rows.n_sentences.max()} sentences (the talk: 1,000, of 20)"
        estimated = "shorter" in set(read("20_table").text)
        return f"{sizes}; masked scores are estimates, on shorter ones" if estimated else sizes
    if number == "21":
        rows = blocks(read)
        model = {hub: name for name, hub in MODELS.items()}[rows.system.iloc[0]]
        model = model if model == "GPT2-medium" else f"{model}, not medium"
        return f"{model}; up to {rows.n_sentences.max()} sentences (the talk: 20)"
    if number == "22":
        encoder = Path(read.parameters("22").get("large", {}).get("encoder") or "").name  # a 0.1 run has none
        grids = "our rebuilds of the grids"
        return f"{grids}; {encoder}, trained on passages" if encoder else grids
    return "our own scorers, in place of those of Mohiuddin et al."


PAPER = Paper("shuffle test", {"20": ZERO_SHOT, "21": BLOCKS, "22": SUPERVISED, "41": [CORRELATION]}, setup)
