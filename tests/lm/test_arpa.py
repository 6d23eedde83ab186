"""Other toolkits' ARPA files, whole and damaged."""

import gzip
import math
import re

import pytest
from fuzzing import many, result_of
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import lm

ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.25\tgeese\t-0.125

\\2-grams:
-0.75\t<s> geese
-0.5\tgeese </s>

\\end\\
"""


def log10(file, words):
    return lm.NgramLM.from_arpa(file).log_probabilities([words])[0] / math.log(10)


@pytest.mark.parametrize(
    "content",
    [
        ARPA.replace("<unk>", "<UNK>").encode(),
        ARPA.replace("ngram ", "ngram   ").replace("=", "=    ").encode(),
        f"Sections begin so:\n\\1-grams:\nngram 1=9\n\n{ARPA}".encode(),
        ARPA.replace("\n", "\r\n").encode("utf-8-sig"),
        ARPA.replace("1=4", "1=5").replace("-1\t", "-3\tgänse\n-1\t").encode("latin-1"),
    ],
    ids=["capital UNK", "padded counts", "preamble", "Windows", "Latin-1"],
)
def test_another_toolkits_arpa_file(tmp_path, content):
    (file := tmp_path / "model.arpa").write_bytes(content)
    assert log10(file, ["geese", "honk"]) == pytest.approx(-0.75 + (-0.125 - 2) - 1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.bin", b"mmap lm \xff\0\1", "not a binary model"),
        ("model.gz", gzip.compress(ARPA.encode())[:-30], "incomplete gzip"),
        ("model.arpa", ARPA.replace("-0.25", "nan").encode(), "line 9"),
    ],
)
def test_what_is_no_arpa_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        lm.NgramLM.from_arpa(tmp_path / name)


PIECES = re.split(r"(\s)", ARPA)


@many
@given(st.dictionaries(st.integers(0, len(PIECES) - 1), st.sampled_from([*PIECES, "inf", "\\3-grams:"]), max_size=3))
def test_a_damaged_arpa_file_is_refused_or_keeps_every_n_gram(tmp_path, changes):
    text = "".join(changes.get(k, piece) for k, piece in enumerate(PIECES))
    (file := tmp_path / "input.arpa").write_text(text)
    if model := result_of(lm.NgramLM.from_arpa, file):
        assert len(model.levels[1].word) == 2
        assert math.isfinite(model.log_probabilities([["geese", "honk"]])[0])
