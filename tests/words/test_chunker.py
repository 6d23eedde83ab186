import itertools
import random

import pytest

from reorderlib import data, words


@pytest.fixture(scope="module")
def tagged():
    return data.load_tagged("sample-trees")


def test_it_finds_the_phrases_of_new_sentences_without_their_annotation(tagged):
    chunker, test = words.Chunker().fit(tagged[:-30]), tagged[-30:]
    found = chunker(data.Tagged(sentence.words) for sentence in test)
    assert [s.words for s in found] == [s.words for s in test]
    assert sum(a.noun_phrases == b.noun_phrases for a, b in zip(found, test, strict=True)) >= 27
    assert [s.noun_phrases for s in chunker(test)] == [s.noun_phrases for s in found]


def test_it_keeps_neighbouring_phrases_apart():
    sentence = data.Tagged(["gave", "the", "dog", "a", "bone"], noun_phrases=[(1, 3), (3, 5)])
    assert words.Chunker().fit([sentence], epochs=10)([data.Tagged(sentence.words)]) == [sentence]


def test_any_words_get_phrases_that_make_a_whole_bag(tagged):
    chunker, task, rng = words.Chunker().fit(tagged[:20]), words.Task(noun_phrases=True), random.Random(0)
    vocabulary = ["Zebra", "12", "é", *(word for sentence in tagged[:20] for word in sentence.words)]
    for sentence in chunker(data.Tagged(rng.choices(vocabulary, k=n % 12)) for n in range(200)):
        assert all(0 <= start < stop <= len(sentence.words) for start, stop in sentence.noun_phrases)
        assert all(a[1] <= b[0] for a, b in itertools.pairwise(sentence.noun_phrases))
        assert task.restore(task.tokens(sentence), sentence) == sentence.words


def test_it_refuses_to_learn_from_plain_text_or_to_work_untrained():
    plain = [data.Tagged(["Prices", "rose"])]
    with pytest.raises(ValueError, match="base noun phrases marked"):
        words.Chunker().fit(plain)
    with pytest.raises(ValueError, match="call fit first"):
        words.Chunker()(plain)
