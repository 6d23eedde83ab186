"""From running text to sentences and back."""

import re
from collections.abc import Sequence

import sentencex

from reorderlib import checks

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}]+|''?|n't|'(s|re|ve|ll|d|m)", re.IGNORECASE)
_JOINS_RIGHT = re.compile(r"[(\[{#]|``?|[A-Z]*\$")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»)\]」]*$")


def corpus_sentences(text: str) -> list[str]:
    """The sentences of a named corpus's prose. Stored results depend on them, so users' text has another splitter."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    pieces = (piece.strip() for paragraph in paragraphs for piece in sentencex.segment("en", paragraph))
    return [piece for piece in pieces if piece]


def ends_sentence(line: str) -> bool:
    """Whether a line closes with a full stop, a question mark or the like."""
    return bool(_SENTENCE_END.search(line.rstrip()))


def detokenize(tokens: Sequence[str]) -> str:
    """Treebank-style tokens as ordinary text, which is what pretrained models have seen."""
    checks.is_list(tokens, "the tokens")
    pieces, glued = [], True
    for token in tokens:
        token = _BRACKETS.get(token, token).replace("\\/", "/").replace("\\*", "*")
        pieces.append("" if glued or _JOINS_LEFT.fullmatch(token) else " ")
        pieces.append({"``": '"', "''": '"', "`": "'"}.get(token, token))
        glued = bool(_JOINS_RIGHT.fullmatch(token))
    return "".join(pieces)


def tokenize(sentence: str) -> list[str]:
    """Ordinary text as tokens, roughly as the Treebank has them: punctuation and clitics apart."""
    sentence = re.sub(r'(^|(?<=[\s(\[]))"|“', " `` ", sentence.replace("’", "'"))
    sentence = re.sub(r'["”]', " '' ", sentence)
    sentence = re.sub(r"(?<=\w)(n't|'(s|re|ve|ll|d|m))\b", r" \1", sentence)
    sentence = re.sub(r"\.(?=[\s')\]]*$)|[,:](?!\d)|[;?!%$()\[\]]|--", r" \g<0> ", sentence)
    return sentence.split()
