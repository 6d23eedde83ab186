"""Bracketed trees, on random input."""

import re

import pytest
from fuzzing import joined, many, result_of
from hypothesis import given

from reorderlib.data import trees


@many
@given(joined(["(S ", "(NP", "( ", ")", ")", "(NN word)", "( NN word )", " word ", "(-NONE- *)", "\n"]))
def test_a_tree_keeps_every_word(text):
    text = re.sub(r"\(\s*word", "(X", text)  # in that place it would be a label
    if (found := result_of(trees.parse, text, "input")) is not None:
        assert sum(trees.flatten(tree).words.count("word") for tree in found) == text.count("word")


@pytest.mark.parametrize(
    ("text", "message"), [("(S\n(NP the cat))", "line 2: 'the' has no tag"), ("(S " * 999, "levels deep")]
)
def test_a_broken_tree_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        trees.parse(text, "input")
