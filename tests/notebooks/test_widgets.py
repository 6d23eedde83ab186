"""Notebook 21's quiz, played through its own buttons."""

from pathlib import Path
from types import SimpleNamespace

import ipywidgets
import nbformat
import pytest

from reorderlib import data, permutations

ROOT = Path(__file__).parents[2]
STORIES = {"rain": ["It rained.", "Ida got wet."], "cake": ["Bo baked.", "He ate the cake."]}


@pytest.fixture
def game():
    """Two questions. The originals are on sides B and A, and the model gets only the first right."""
    quiz = [SimpleNamespace(id=name, order=[1, 0], block_size=1, correct=name == "rain") for name in STORIES]
    names = {"ipywidgets": ipywidgets, "data": data, "permutations": permutations}
    names |= {"stories": STORIES, "quiz": quiz, "sides": ["B", "A"], "answers": []}
    for cell in nbformat.read(next(ROOT.glob("notebooks/21_*.ipynb")), 4).cells:
        if cell.source.startswith(("def question(", "def ask(", "board, feedback =")):
            exec(cell.source, names)
    return SimpleNamespace(**names)


def test_the_original_is_on_the_side_that_counts_as_right(game):
    assert "<b>B.</b> It rained. Ida got wet." in game.board.value
    game.b.click()
    assert game.feedback.value == "<b>Right:</b> the original is B. You: 1 of 1. The model: 1 of 1."


def test_a_double_click_answers_one_question(game):
    game.a.click()
    game.a.click()
    assert "Question 1 of 2" in game.board.value
    assert game.feedback.value == "<b>Wrong:</b> the original is B. You: 0 of 1. The model: 1 of 1."


def test_the_quiz_counts_to_its_end_and_starts_again(game):
    for button in (game.b, game.go_on, game.a):
        button.click()
    assert game.feedback.value.endswith("You: 2 of 2. The model: 1 of 2.")
    assert game.go_on.disabled

    game.restart.click()
    assert "Question 1 of 2" in game.board.value
    assert game.feedback.value == ""
    game.a.click()
    assert "You: 0 of 1." in game.feedback.value
