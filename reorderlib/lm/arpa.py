"""ARPA, the text format that n-gram toolkits share. Its logarithms are to base 10."""

import gzip
import logging
import math
import re
from pathlib import Path
from typing import IO

import numpy as np

from reorderlib import storage
from reorderlib.lm.kneser_ney import Level

log = logging.getLogger(__name__)
RESERVED = ["<s>", "</s>", "<unk>"]  # in the order of their ids
_LN10 = math.log(10)


def _open(path: Path, mode: str) -> IO[str]:
    return (gzip.open if path.suffix == ".gz" else open)(path, mode, encoding="utf-8")  # type: ignore[return-value]


def write(path: Path, words: list[str], levels: list[Level], counts: np.ndarray | None) -> None:
    """Write a model. The words' raw counts, which ARPA has no place for, go in a comment."""
    if broken := [word for word in words if word.split() != [word]]:
        raise ValueError(f"ARPA separates words by white space, so it cannot hold the word {broken[0]!r}")
    with storage.replacing(path) as temporary, _open(temporary, "wt") as file:
        if counts is not None:
            file.write(f"# unigram counts: {' '.join(map(str, counts))}\n")
        file.write("\\data\\\n" + "".join(f"ngram {n}={len(level.word)}\n" for n, level in enumerate(levels, 1)))
        ngrams = [""]
        for n, level in enumerate(levels, 1):
            pairs = zip(level.context.tolist(), level.word.tolist(), strict=True)
            ngrams = [f"{ngrams[context]} {words[word]}".lstrip() for context, word in pairs]
            row = "{:.9g}\t{}\t{:.9g}\n" if n < len(levels) else "{:.9g}\t{}\n"
            file.write(f"\n\\{n}-grams:\n")
            file.writelines(
                map(row.format, (level.log_prob / _LN10).tolist(), ngrams, (level.backoff / _LN10).tolist())
            )
        file.write("\n\\end\\\n")


def _sections(path: Path) -> tuple[list[dict[tuple[str, ...], tuple[float, float]]], list[int] | None]:
    sections: list[dict[tuple[str, ...], tuple[float, float]]] = []
    promised, counts, ended = [], None, False
    with _open(path, "rt") as file:
        for number, line in enumerate(file, 1):
            fields, n = line.rstrip("\r\n").replace("\t", " ").split(" "), len(sections)
            fields = [field for field in fields if field]
            if not fields or ended:
                continue
            if fields[0].startswith("\\"):
                ended = fields == ["\\end\\"]
                sections += [{}] * fields[0].endswith("-grams:")
            elif n:
                try:
                    log_prob, backoff = map(float, [fields[0], *(fields[n + 1 :] or ["0"] * (len(fields) > n))])
                except ValueError as error:
                    raise ValueError(f"{path}, line {number}: not a {n}-gram with its numbers") from error
                sections[-1][tuple(fields[1 : n + 1])] = log_prob * _LN10, backoff * _LN10
            elif size := re.match(r"ngram \d+\s*=\s*(\d+)", line):
                promised.append(int(size[1]))
            elif line.startswith("# unigram counts:"):
                counts = list(map(int, fields[3:]))
    if not (ended and sections and promised == list(map(len, sections))):
        raise ValueError(f"{path} is not a whole ARPA file: it must hold {promised} n-grams and close with \\end\\")
    return sections, counts


def read(path: Path) -> tuple[list[str], list[Level], np.ndarray | None]:
    """The words, the levels and, if the file is ours, the raw counts."""
    sections, counts = _sections(path)
    for word in RESERVED:
        if (word,) not in sections[0]:
            log.warning(f"{path} has no {word}; it gets a probability of 1e-100.")
    sections[0] = dict.fromkeys(((word,) for word in RESERVED), (-100 * _LN10, 0.0)) | sections[0]
    ids, levels = {word: k for k, (word,) in enumerate(sections[0])}, []
    below: dict[tuple[str, ...], int] = {(): 0}
    for section in sections:
        try:
            numbered = np.array([(below[ngram[:-1]], ids[ngram[-1]]) for ngram in section], np.int64).reshape(-1, 2)
        except KeyError as error:
            raise ValueError(f"{path} uses {error} as a word or a context, but has no entry for it") from error
        levels.append(Level(*numbered.T, *np.array(list(section.values())).reshape(-1, 2).T))
        below = {ngram: k for k, ngram in enumerate(section)}
    return list(ids), levels, np.array(counts) if counts and len(counts) == len(ids) else None
