"""The toys: their answers against the models' own, and each played in a real browser."""

import base64
import math
import re
from html import unescape

import numpy as np
import pytest
from browsers import phone
from scipy.stats import kendalltau

from reorderlib import data, lm, sentences, words
from reorderlib.lab import toys
from reorderlib.shuffle import shuffle_test

MARKUP = '</script><img src=x onerror="fail()"> costs $5.'
STORY = ["Ann woke.", "Bo baked.", MARKUP, "Di left."]


@pytest.fixture(scope="module")
def page():
    with phone() as page:
        yield page


@pytest.fixture(scope="module")
def rebart():
    return sentences.ReBart("tiny:bart")


@pytest.fixture(scope="module")
def ngram():
    return lm.NgramLM.fit([sentence.split() for d in data.load("sample") for sentence in d.sentences], order=3)


def show(page, *shown):
    page.goto("about:blank")
    page.set_content("".join(toy._repr_html_() for toy in shown))
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    return page.get_by_role("status").first


def stripped(toy):
    """As in a notebook that is not trusted."""
    text = re.sub(r"<(script|style)>.*?</\1>", "", toy._repr_html_(), flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", text)).split())


def test_the_decoders_steps_multiply_to_the_probability_of_its_answer(rebart):
    shown, [answer] = toys.decoder(rebart, STORY).data, rebart.predict([STORY])
    assert shown["order"] == answer.order
    chosen = [step[slot] for step, slot in zip(shown["probabilities"], shown["order"], strict=True)]
    assert math.prod(chosen) == pytest.approx(math.exp(answer[1]), abs=0.01)
    weights = (np.frombuffer(base64.b64decode(shown["weights"]), "uint8").reshape(shown["shape"]) / 255) ** 2
    assert weights == pytest.approx(sentences.cross_attention(rebart, STORY).weights, abs=0.005)


def test_bad_input_is_refused_and_never_replaced_by_stored_answers(rebart, ngram):
    with pytest.raises(ValueError, match="model is missing"):
        toys.beams(text="my words")
    with pytest.raises(ValueError, match="1 to 30 words, not 0"):
        toys.beams(ngram, " ")
    with pytest.raises(ValueError, match="up to 5 sentences"):
        toys.decoder(rebart, STORY * 2)
    with pytest.raises(ValueError, match="no shuffle"):
        toys.order_a_story(rebart, [["Alone."]])


def test_every_toy_reads_without_scripts(ngram):
    story = toys.order_a_story().data["stories"][0]
    true_order = " ".join(story["sentences"][k] for k in story["gold"])
    assert f"The true order: {true_order}" in stripped(toys.order_a_story())
    assert all(sentence in stripped(toys.decoder()) for sentence in toys.decoder().data["sentences"])
    assert stripped(toys.shuffle_quiz()).count("The original is") == len(toys.shuffle_quiz().data["questions"])
    assert "It has never seen: <b>zebu</b>" in stripped(toys.beams(ngram, "the <b>zebu</b> was"))


@pytest.mark.slow
def test_a_story_is_ordered_by_touch_and_by_keyboard(page):
    alphabetical = toys.order_a_story(lambda texts: [np.argsort(text) for text in texts], [STORY], name="Sorter")
    status = show(page, alphabetical)
    page.get_by_role("button", name=STORY[0]).tap()
    page.get_by_role("button", name=STORY[0]).tap()  # taken back
    for k in (3, 0, 1):
        page.get_by_role("button", name=STORY[k]).tap()
    page.get_by_role("button", name=MARKUP).press("Enter")
    said = page.inner_text("body")
    assert f"You: tau {kendalltau([3, 0, 1, 2], range(4)).statistic:.2f}" in said
    assert f"Sorter: tau {kendalltau(np.argsort(STORY), range(4)).statistic:.2f}" in said
    assert status.inner_text().startswith("Sorter wins.")
    page.keyboard.press("Enter")  # the focus has moved to "Try again"
    assert status.inner_text() == "Choose the sentence that comes first."


@pytest.mark.slow
def test_the_decoder_shows_the_chosen_layer_head_and_step(page):
    toy = toys.decoder()
    status = show(page, toy, toy)  # a second one must not disturb the first
    first = page.locator("reorderlib-decoder").first
    first.get_by_label("Layer").select_option("3")
    first.get_by_label("Attention head").select_option("5")
    first.get_by_role("button", name="Next step").press("Enter")
    page.keyboard.press("Enter")
    assert status.inner_text() == "So far: " + " ".join(toy.data["sentences"][k] for k in toy.data["order"][:3])
    weights = (np.frombuffer(base64.b64decode(toy.data["weights"]), "uint8").reshape(toy.data["shape"]) / 255) ** 2
    titles = first.locator(".toy-token").evaluate_all("all => all.map(token => parseFloat(token.title.slice(10)))")
    assert titles == pytest.approx(100 * weights[3, 5, 2][np.array(toy.data["slots"]) >= 0], abs=0.051)
    assert page.get_by_role("status").last.inner_text().count(".") == 1


@pytest.mark.slow
def test_the_quiz_counts_to_its_end_and_starts_again_with_new_sides(page):
    texts = [STORY, STORY[:2]]
    records = shuffle_test(lambda found: [float(text == STORY) for text in found], texts, n_shuffles=1)
    status = show(page, toys.shuffle_quiz(records, texts))
    page.get_by_role("button", name=" ".join(STORY)).click()
    assert re.fullmatch(r"Right: .* was right\. You: 1 of 1\. The model: 1 of 1\.", status.inner_text())
    page.get_by_role("button", name="Next question").click()
    page.get_by_role("button", name="Bo baked. Ann woke.").click()
    assert status.inner_text().endswith("You: 1 of 2. The model: 1 of 2. That was the last question. It is a draw.")
    for coin, side in ((0.9, "B"), (0.1, "A")):
        page.evaluate(f"Math.random = () => {coin}")
        page.get_by_role("button", name="Start again").click()
        page.get_by_role("button", name=f"{side}. {' '.join(STORY)}").click()
        assert "You: 1 of 1." in status.inner_text()
        page.get_by_role("button", name="Next question").click()
        page.get_by_role("button").first.click()


@pytest.mark.slow
def test_the_beams_end_in_the_librarys_answers(page, ngram):
    bag = ["the", "fox", "was", "<i>zebu"]
    status = show(page, toys.beams(ngram, " ".join(bag)))
    assert "never seen “<i>zebu”." in page.inner_text("body")
    page.get_by_label("Beam size").select_option("2")
    for _ in bag[1:]:
        page.get_by_role("button", name="Next step").tap()
    assert status.inner_text().startswith("Done.") and page.get_by_role("button", name="Next step").is_disabled()
    answers = [words.order_words([bag], ngram, beam_size=2, future_cost=cost)[0] for cost in (False, True)]
    assert [text.splitlines()[0] for text in page.locator(".toy-chosen").all_inner_texts()] == list(
        map(" ".join, answers)
    )
