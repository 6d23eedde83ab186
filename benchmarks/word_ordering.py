"""The compiled n-gram search against a lean Python decoder over KenLM, and the LSTM's against the plain search.

pip install kenlm; python benchmarks/word_ordering.py [ngram] [lstm]     (on an idle machine; by default both)
"""

import math
import resource
import statistics
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path

import kenlm

from reorderlib import data, lm, training, words


def lean_decoder(bag: list[str], model: kenlm.Model, unigram: Callable[[str], float], width: int) -> list[str]:
    """Extend every hypothesis by every word left, and sort once a step."""
    kinds, counts = zip(*sorted(Counter(bag).items()), strict=True)
    costs, start, score = [unigram(word) / math.log(10) for word in kinds], kenlm.State(), model.BaseScore
    model.BeginSentenceWrite(start)
    beam = [(0.0, start, counts, ())]
    for _ in bag:
        moves = []
        for rank, state, left, placed in beam:
            for k, count in enumerate(left):
                if count:
                    after = kenlm.State()
                    moves.append((rank + score(state, kinds[k], after) - costs[k], after, left, placed, k))
        moves.sort(key=lambda move: move[0], reverse=True)
        beam = [(r, s, (*n[:k], n[k] - 1, *n[k + 1 :]), (*p, kinds[k])) for r, s, n, p, k in moves[:width]]
    return list(beam[0][3])


def timed(function: Callable[[], list[list[str]]], repeats: int = 1) -> tuple[list[list[str]], float]:
    """The result, and the median time."""
    times = []
    for _ in range(repeats):
        start, result = time.perf_counter(), function()
        times.append(time.perf_counter() - start)
    return result, statistics.median(times)


def ngram() -> None:
    train, test = ([sentence.words for sentence in data.load_tagged("ptb", split)] for split in ("train", "test"))
    start, model = time.perf_counter(), lm.NgramLM.fit(train)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"5-gram: {time.perf_counter() - start:.1f} s, {peak / 1e9:.2f} GB, perplexity {model.perplexity(test):.2f}")
    with tempfile.TemporaryDirectory() as folder:
        model.to_arpa(Path(folder, "model.arpa"))
        peer = kenlm.Model(f"{folder}/model.arpa")
    test = test[:500]
    words.order_words(test[:1], model, beam_size=2)  # compile

    def describe(answers: list[list[str]]) -> str:
        score = statistics.fmean(lm.sentence_scores(model, answers)) / math.log(10)
        return f"BLEU {words.bleu(words.evaluate(answers, test, tokenize='none')):.2f}, mean log10 score {score:.3f}"

    answers, lean = timed(lambda: [lean_decoder(bag, peer, model.unigram, 64) for bag in test])
    print(f"lean decoder, beam 64: {lean:.2f} s, {describe(answers)}")
    for threads in (1, 2):
        answers, ours = timed(lambda t=threads: words.order_words(test, model, beam_size=64, threads=t), 5)
        print(f"ours, {threads} threads: {ours:.3f} s, {lean / ours:.1f}x, {describe(answers)}")
    for width in (64, 128, 256, 512):
        _, ours = timed(lambda k=width: words.order_words(test, model, beam_size=k, threads=1))
        print(f"ours, beam {width}: {ours:.2f} s, {1000 * ours / width:.1f} ms per unit of beam")


def lstm() -> None:
    """A briefly trained LSTM of 2 x 256 units on `conll2000`'s dev sentences, on one thread."""
    import torch  # only now, so that it does not count in the 5-gram's memory

    torch.set_num_threads(1)
    train, dev = (data.load_tagged("conll2000", split) for split in ("train", "dev"))
    for name, noun_phrases, sizes in (
        ("WORDS", False, {1: 200, 10: 100, 64: 50, 512: 10}),
        ("WORDS+BNPs", True, {64: 10}),
    ):
        task = words.Task.as_in_the_paper(train, noun_phrases)
        text = list(map(task.tokens, train))
        model = lm.LstmLM(lm.Vocabulary.of(text), size=256, layers=2)
        model.fit(text, training.Recipe(steps=150, batch_size=16, learning_rate=6e-3))
        for width, n in sizes.items():
            compare(f"LSTM, {name}, beam {width}, {n} sentences", list(map(task.bag, dev[:n])), model, width)


def compare(label: str, bags: list[words.search.Bag], model: lm.IncrementalLM, width: int) -> None:
    def plain_search(bag: words.search.Bag) -> list[str]:
        [last_beam] = deque(words.beams(bag, model, beam_size=width), maxlen=1)
        return list(last_beam[0].words)

    expected, plain = timed(lambda: list(map(plain_search, bags)))
    answers, ours = timed(lambda: words.order_words(bags, model, beam_size=width))
    scores = zip(lm.sentence_scores(model, answers), lm.sentence_scores(model, expected), strict=True)
    gap = max(abs(a - b) for a, b in scores)
    print(f"{label}: plain {plain:.2f} s, batched {ours:.2f} s, {plain / ours:.1f}x, scores differ by {gap:.1e}")


if __name__ == "__main__":
    parts = {"ngram": ngram, "lstm": lstm}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"there is no part {unknown.pop()}; there are {' and '.join(parts)}")
    for part in sys.argv[1:] or parts:
        parts[part]()
