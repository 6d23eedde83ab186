"""`rl.order`, `rl.check` and the others: plain text in, and a result that shows itself out.

A `text` is a string, or a list of its sentences. A `model` is a name, a folder, or a model that is already loaded.
"""

import logging
import math
from collections.abc import Iterable
from typing import Any, overload

import numpy as np
import pandas as pd

from reorderlib import checks, permutations
from reorderlib.documents import Document
from reorderlib.own_text import answers, loading, results, texts
from reorderlib.own_text.texts import Text

log = logging.getLogger(__name__)


def order(
    text: Text, *, shuffled: bool = False, votes: int = 1, model: Any = None, unit: str = "sentence", **reading: Any
) -> results.Ordering:
    """Put a text's sentences in order, within each paragraph. With `unit="paragraph"`, order its paragraphs.

    The text's own order counts as evidence, unless it is known to be `shuffled`. With several `votes`, the model reads
    that many shuffles of it. `reading` takes the options of `data.load`, such as `format="markdown"`.
    """
    answers.check_counts(votes=votes)
    passages = texts.Passages(text, unit, reading)
    orderer = loading.orderer(model)
    best = [found[0] for found in answers.orders(orderer, passages.documents, shuffled=shuffled, votes=votes)]
    whole = [start + k for start, choice in zip(passages.starts, best, strict=True) for k in choice.order]
    if passages.draft:
        new_text = passages.draft.to_text([choice.order for choice in best])
    else:
        new_text = " ".join(permutations.apply(whole, passages.sentences))
    confidence = math.prod(choice.confidence for choice in best)
    return results.Ordering(passages.sentences, whole, confidence, new_text, passages.starts)


def check(text: Text, *, model: Any = None, scorer: Any = None, **reading: Any) -> results.Findings:
    """Find the sentences that should move, or that do not belong, paragraph by paragraph. `model` is the orderer."""
    passages = texts.Passages(text, "sentence", reading)
    models = loading.orderer(model), loading.scorer(scorer)
    from reorderlib.own_text import checking

    diagnoses, findings = checking.diagnose(*models, passages.documents), []
    for start, diagnosis in zip(passages.starts, diagnoses, strict=True):
        findings += [results.Finding.of(fault, passages.sentences, passages.lines, start) for fault in diagnosis.faults]
    fit = [value for diagnosis in diagnoses for value in diagnosis.fit]
    return results.Findings(findings, passages.sentences, fit, passages.starts)


@overload
def score(texts: str | Document, *, model: Any = None, language: str = "en") -> float: ...
@overload
def score(texts: Iterable[Text | None], *, model: Any = None, language: str = "en") -> pd.Series: ...
def score(texts: Any, *, model: Any = None, language: str = "en") -> Any:
    """How coherent a text is, from 0 to 1: the share of published passages of its length that score lower.

    Every string is a whole text. Several texts give a Series, with the index of theirs if they had one.
    A missing text, or one of under two sentences, gets NaN. Any model but the default gives its raw score.
    """
    if isinstance(texts, str | Document):
        return float(score([texts], model=model, language=language).iloc[0])
    checks.is_list(texts, "the texts")
    documents = [_to_score(text, k, language) for k, text in enumerate(texts)]
    if short := sum(len(document) < 2 for document in documents):
        hint = " Every string is a whole text: join one text's sentences." if short == len(documents) > 1 else ""
        log.warning(f"{short} of {len(documents)} texts have fewer than two sentences, and get NaN.{hint}")
    values = [math.nan] * len(documents)
    if short < len(documents):
        scorer, calibrated = loading.scorer(model), loading.is_calibrated(model)
        if not calibrated:
            log.warning(answers.RAW)
        values = [found.score for found in answers.scores(scorer, documents, calibrated=calibrated)]
    return pd.Series(values, texts.index if isinstance(texts, pd.Series) else None, dtype=float, name="score")


def _to_score(text: Any, k: int, language: str) -> Document:
    is_missing = pd.api.types.is_scalar(text) and pd.isna(text)
    return texts.for_model(Document(str(k), [] if is_missing else texts.sentences(text, f"text {k}", language)))


def attention(text: Text, *, model: Any = None, layer: int = -1, language: str = "en") -> results.AttentionMap:
    """Where Re-BART's decoder looks while it orders a text, in one layer and on average over its attention heads."""
    document = texts.one_document(text, language)
    orderer = loading.orderer(model)
    from reorderlib.sentences import cross_attention

    seen = cross_attention(orderer, texts.for_model(document).sentences)
    if not -len(seen.weights) <= layer < len(seen.weights):
        raise ValueError(f"the decoder has {len(seen.weights)} layers, so there is no layer {layer}")
    by_token = seen.weights[layer].mean(0)  # [steps, tokens]
    belongs = np.equal.outer(seen.slots, range(len(document)))  # [tokens, sentences]; the start token is in none
    by_sentence = by_token @ belongs
    return results.AttentionMap(document.sentences, seen.order, by_sentence / by_sentence.sum(1, keepdims=True))


def shuffle_test(
    text: Text, *, model: Any = None, n_shuffles: int = 20, seed: int = 0, language: str = "en"
) -> results.AmongShuffles:
    """A text's raw score among those of its own shuffles."""
    answers.check_counts(n_shuffles=n_shuffles)
    document = texts.for_model(texts.one_document(text, language))
    if len(set(document.sentences)) < 2:
        raise ValueError("the text needs two different sentences before it can be shuffled")
    scorer = loading.scorer(model)
    from reorderlib.shuffle import protocol

    return results.AmongShuffles(protocol.shuffle_test(scorer, [document], n_shuffles=n_shuffles, seed=seed))


def order_words(bag: str | Iterable[str], *, model: Any = None, beam_size: int = 5) -> results.WordOrder:
    """Make a sentence of a bag of words. White space separates them, so put spaces around punctuation."""
    from reorderlib.words import search

    answers.check_counts(beam_size=beam_size)
    words = bag.split() if isinstance(bag, str) else list(bag)
    if not words:
        raise ValueError("the bag holds no words")
    search.check_beam(search.multiset(words), beam_size)
    orderer = loading.word_model(model)
    if hasattr(orderer, "predict"):  # it reads the whole bag, and searches by subwords
        [found] = orderer.predict([words], beam_size)
        return results.WordOrder(words, found.words, found.log_probability, beams=[])
    if hasattr(orderer, "check"):
        orderer.check(words)
    _, *beams = search.beams(words, orderer, beam_size=beam_size, score_end=True)
    kept = [[list(hypothesis.words) for hypothesis in beam] for beam in beams]
    return results.WordOrder(words, kept[-1][0], beams[-1][0].score, kept)
