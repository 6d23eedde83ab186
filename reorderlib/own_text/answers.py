"""The models' answers for many documents at once. The top-level functions and the commands both get them here."""

import math
from typing import TYPE_CHECKING, NamedTuple

from reorderlib.documents import Document, sentence_lists

if TYPE_CHECKING:
    from reorderlib.own_text.ordering import Choice
    from reorderlib.scorers import Scorer
    from reorderlib.sentences import ReBart

BEAM_SIZE = 4
RAW = "This model's scores are raw, not from 0 to 1. They only compare versions of one text under one model."


class Score(NamedTuple):
    """Both are NaN for a text of under two sentences."""

    score: float
    raw: float


def check_counts(**counts: int) -> None:
    """Refuse a number of votes, beams or the like that is no count."""
    for name, count in counts.items():
        if not isinstance(count, int) or count < 1:
            raise ValueError(f"`{name}` must be a whole number of at least 1, not {count!r}")


def orders(
    model: "ReBart", documents: list[Document], *, shuffled: bool, votes: int, beam_size: int = BEAM_SIZE
) -> "list[list[Choice]]":
    """For each document, the answer and then other orders."""
    from reorderlib.own_text import evidence, ordering

    if shuffled and votes == 1:  # the document's own order counts for nothing, so the search is all that we need
        beams = model.best_orders(documents, beam_size)
        return [[ordering.Choice(found.order, math.exp(found.log_probability)) for found in beam] for beam in beams]
    gathered = evidence.gather(model, documents, beam_size, votes, shuffled)
    return [ordering.choices(seen, shuffled=shuffled) for seen in gathered]


def scores(scorer: "Scorer", documents: list[Document], *, calibrated: bool) -> list[Score]:
    """Each document's score: from 0 to 1 if the scorer is `calibrated`, and otherwise raw."""
    from reorderlib.own_text import scoring

    texts = [[sentence for sentence in text if sentence] for text in sentence_lists(documents)]
    long_enough = [text for text in texts if len(text) > 1]
    raws, found = iter(scorer(long_enough) if long_enough else []), []
    for text in texts:
        raw = float(next(raws)) if len(text) > 1 else math.nan
        found.append(Score(scoring.calibrated(raw, len(text)) if calibrated else raw, raw))
    return found
