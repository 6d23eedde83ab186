"""ARPA, the text format that n-gram toolkits share. Its logarithms are to base 10."""

import gzip
import logging
import math
import re
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from reorderlib import storage
from reorderlib.lm.kneser_ney import Level

log = logging.getLogger(__name__)
RESERVED = ["<s>", "</s>", "<unk>"]  # in the order of their ids
_LN10 = math.log(10)
#: The n-grams of one order, each with its log-probability and back-off weight.
Section = dict[tuple[str, ...], tuple[float, float]]


def _open(path: Path, mode: str) -> IO[str]:
    """Other toolkits take words as bytes, so those that are not UTF-8 are kept as they are."""
    opener: Any = gzip.open if path.suffix == ".gz" else open
    return opener(path, mode, encoding="utf-8", errors="surrogateescape")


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


def _numbers(fields: list[str], n: int) -> tuple[float, float]:
    """The log-probability before an n-gram's words, and the back-off weight after them, if there is one."""
    log_prob, backoff = map(float, [fields[0], *(fields[n + 1 :] or ["0"])])
    if len(fields) <= n or not log_prob + backoff < math.inf:
        raise ValueError("a word is missing, or a number is NaN or infinite")
    return log_prob * _LN10, backoff * _LN10


def _sections(file: IO[str], path: Path) -> tuple[list[Section], list[int] | None]:
    sections: list[Section] = []
    promised, counts, lines = list[int](), None, enumerate(file, 1)
    for _, line in lines:  # whatever stands before \data\ is a comment
        if line.strip("\ufeff \t\n") == "\\data\\":
            break
        if re.fullmatch(r"# unigram counts:( \d+)+\s*", line):
            counts = list(map(int, line.split()[3:]))
    else:
        raise ValueError(f"{path} has no line \\data\\; it must be ARPA text, not a binary model, and unpacked or .gz")
    for number, line in lines:
        fields = [field for field in line.rstrip("\n").replace("\t", " ").split(" ") if field]
        if fields == ["\\end\\"] and sections and promised == list(map(len, sections)):
            return sections, counts
        if fields == ["\\end\\"]:
            break
        if fields == [f"\\{len(sections) + 1}-grams:"]:
            sections.append({})
        elif fields and (n := len(sections)):
            try:
                sections[-1][tuple(fields[1 : n + 1])] = _numbers(fields, n)
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: not a {n}-gram with its numbers") from error
        elif size := re.match(r"\s*ngram\s+\d+\s*=\s*(\d+)", line):
            promised.append(int(size[1]))
    raise ValueError(f"{path} is not a whole ARPA file: it must hold {promised} n-grams and close with \\end\\")


def _with_small_unk(section: Section) -> Section:
    return {tuple("<unk>" if word == "<UNK>" else word for word in ngram): value for ngram, value in section.items()}


def read(path: Path) -> tuple[list[str], list[Level], np.ndarray | None]:
    """The words, the levels and, if the file is ours, the raw counts."""
    try:
        with _open(path, "rt") as file:
            sections, counts = _sections(file, path)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is a damaged or incomplete gzip file ({error})") from error
    if ("<UNK>",) in sections[0] and ("<unk>",) not in sections[0]:
        sections = list(map(_with_small_unk, sections))
    if foreign := sum(bool(re.search("[\udc80-\udcff]", word)) for (word,) in sections[0]):
        log.warning(f"{path}: {foreign} words are not UTF-8, and will match no text. Convert the file to use them.")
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
