"""Sentences with their annotation, and reading it off Penn Treebank brackets."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from reorderlib import checks
from reorderlib.data.text import detokenize

MAX_DEPTH = 300
_BRACKETS = re.compile(
    r"""^(\*x\*|\#).*$                                          # a banner or a comment
      | \(\s* (?P<tag>[^\s()]+) \s+ (?P<word>[^\s()]+) \s*\)
      | \(\s* (?P<label>[^\s()]*)
      | \)
      | (?P<stray>[^\s()]+)""",
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Tagged:
    """A tokenised sentence. Annotation that its corpus lacks is empty."""

    words: list[str]
    tags: list[str] = field(default_factory=list)
    noun_phrases: list[tuple[int, int]] = field(default_factory=list)  # base noun phrases as (start, stop)
    heads: list[int] = field(default_factory=list)  # the index of each word's head; -1 for the root
    roles: list[str] = field(default_factory=list)  # "S" in a subject, "O" in an object, else "X"

    def __post_init__(self) -> None:
        checks.is_list(self.words, "the words")
        checks.is_list(self.tags, "the tags")

    @property
    def text(self) -> str:
        """The sentence as ordinary text."""
        return detokenize(self.words)


class Tree(NamedTuple):
    """A constituent. At a leaf, `label` is the tag and `word` is set."""

    label: str
    children: list["Tree"]
    word: str = ""


def parse(text: str, source: str) -> list[Tree]:
    """Every tree in a file of brackets, without empty elements or the Treebank's `*x*` banner."""
    stack = [Tree("", [])]

    def refuse(found: re.Match[str], problem: str) -> NoReturn:
        raise ValueError(f"{source}, line {text.count(chr(10), 0, found.start()) + 1}: {problem}")

    for found in _BRACKETS.finditer(text):
        if found["word"] and found["tag"] != "-NONE-":
            stack[-1].children.append(Tree(found["tag"], [], found["word"]))
        elif found["label"] is not None:
            stack.append(Tree(found["label"], []))
            if len(stack) > MAX_DEPTH:
                refuse(found, f"a tree is over {MAX_DEPTH} levels deep; is a ')' missing?")
        elif found["stray"]:
            refuse(found, f"{found['stray'][:30]!r} has no tag; write each word as (TAG word)")
        elif found[0] == ")":
            if len(stack) == 1:
                refuse(found, "an unmatched ')'")
            if (closed := stack.pop()).children:
                stack[-1].children.append(closed)
    if len(stack) > 1:
        raise ValueError(f"{source}: the last tree is not closed")
    return stack[0].children


def flatten(tree: Tree) -> Tagged:
    """A tree's words, tags, base noun phrases (those with no other inside) and grammatical roles."""
    sentence = Tagged([])

    def walk(node: Tree, parent: str, role: str) -> None:
        if node.word:
            sentence.words.append(node.word)
            sentence.tags.append(node.label)
            sentence.roles.append(role)
            return
        kind, *functions = re.split(r"[-=]", node.label)
        if kind == "NP" and "SBJ" in functions:
            role = "S"
        elif kind == "NP" and parent == "VP" and not {"TMP", "ADV", "EXT"}.intersection(functions):
            role = "O"
        elif not (kind in ("NP", "NX") and parent in ("NP", "NX")):
            role = "X"
        start, inner = len(sentence.words), len(sentence.noun_phrases)
        for child in node.children:
            walk(child, kind, role)
        if kind == "NP" and len(sentence.noun_phrases) == inner:
            sentence.noun_phrases.append((start, len(sentence.words)))

    walk(tree, "", "X")
    return sentence
