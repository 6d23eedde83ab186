import pytest

from reorderlib import data, stats
from reorderlib.shuffle import entity_grid, shuffle_test
from reorderlib.shuffle.classifier import ShuffleClassifier
from reorderlib.training import Recipe


def tagged(text):
    words, tags = zip(*(token.split("/") for token in text.split()), strict=True)
    return data.Tagged(list(words), list(tags))


def test_a_grid_by_hand():
    sentences = [
        tagged("Ada/NNP sold/VBD apple/NN cake/NN to/TO Ben/NNP"),
        tagged("Cake/NN fed/VBD Ada/NNP with/IN cake/NN"),
    ]
    assert entity_grid.grid(sentences) == {"ada": "SO", "cake": "OS", "ben": "X-"}
    assert entity_grid.grid(sentences, modifiers=True)["apple"] == "X-"


@pytest.mark.parametrize("kind", [entity_grid.EntityGrid, entity_grid.ExtendedEntityGrid])
def test_the_grids_learn_and_generalise(kind):
    documents = data.load("sample-trees")
    scorer = kind(data.load_tagged("sample-trees")).fit(documents[:12])
    records = shuffle_test(scorer, documents[12:], n_shuffles=5)
    assert stats.bootstrap(records.correct, groups=records.id).low > 0.5
    with pytest.raises(ValueError, match="needs tags"):
        scorer([["A sentence that nobody tagged."]])


def test_the_classifier_learns_and_survives_saving(texts, tmp_path):
    texts = [text[:3] for text in texts[:6]]
    model = ShuffleClassifier("tiny:roberta", max_sentence_tokens=4, train_embeddings=True)
    model.fit(texts, Recipe(100, 6, 3e-3, precision="float32"))
    model.save(tmp_path / "model")
    assert shuffle_test(ShuffleClassifier.load(tmp_path / "model"), texts).correct.mean() > 0.9


def test_shortening_leaves_a_document_and_its_shuffle_the_same_tokens(texts, caplog):
    original, reverse = ShuffleClassifier("tiny:bert", max_tokens=30).tokens([texts[1], texts[1][::-1]], notice=True)
    assert original != reverse
    assert sorted(original) == sorted(reverse)
    assert len(original) <= 30
    assert "shortened in 2 of 2" in caplog.text


def test_passages_of_one_article_stay_in_one_split():
    parts = data.split(data.passages(data.load("sample"), 2, 2))
    sources = [{document.id.partition("#")[0] for document in part} for part in parts.values()]
    assert sum(map(len, sources)) == len(set.union(*sources)) == 40


def test_an_unpaired_difference_has_the_width_of_both_samples():
    gap = stats.unpaired_difference([0, 1] * 200, [0, 0, 0, 1] * 100)
    assert gap.value == 0.25
    assert gap.high - gap.low == pytest.approx(2 * 1.96 * ((0.25 + 0.1875) / 400) ** 0.5, rel=0.1)


def test_guessed_tags_are_the_commonest_ones():
    documents = data.load("sample-trees")
    annotated = data.load_tagged("sample-trees")
    scorer = entity_grid.EntityGrid(annotated, guess_tags=True).fit(documents[:12])
    texts = ["The farmer sold Zorblat.", "The gizmo sold the farmer."]
    by_hand = [
        tagged("The/DT farmer/NN sold/VBD Zorblat/NNP ./."),
        tagged("The/DT gizmo/NN sold/VBD the/DT farmer/NN ./."),
    ]
    assert scorer([texts]) == entity_grid.EntityGrid(annotated + by_hand).fit(documents[:12])([texts])


def test_scorers_say_why_they_cannot_learn_or_score():
    alike = [["It rained.", "It rained."]]
    with pytest.raises(ValueError, match="1 training documents have no shuffle"):
        ShuffleClassifier("tiny:bert").fit(alike, Recipe(steps=1))
    with pytest.raises(ValueError, match="no training document has a shuffle"):
        entity_grid.EntityGrid([], guess_tags=True).fit(alike)
    with pytest.raises(ValueError, match="call its `fit` first"):
        entity_grid.EntityGrid([], guess_tags=True)(alike)
