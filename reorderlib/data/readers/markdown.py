"""The paragraphs and lists of a Markdown file, and its inline markup."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from reorderlib.data.readers import splitting
from reorderlib.data.readers.blocks import Line

_PARSER = MarkdownIt().enable("table").disable("code")  # an indented paragraph is still a paragraph
_MARKUP = re.compile(
    r"<!--.*?-->|!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|\]\[[^\]]*\]|</?\w[^<>]*>|~~|\[(?![\^\d])", re.DOTALL
)
_CODE_OR_FORMULA = re.compile(r"`+[^`]+`+|\$[^$\s][^$]*[^$\s]\$")
_HARD_BREAK = re.compile(r"(?<=[^\\\s])\s?\\$")
_NOT_TEXT = ("fence", "table_open", "html_block")
_REACH = 5000  # characters over which inline markup is followed


class Block(NamedTuple):
    """A paragraph, a list with the lines and the text of each item, a heading, or something else."""

    kind: str
    lines: list[Line]
    items: Sequence[tuple[list[Line], str]] = ()


def _without_front_matter(rows: list[str]) -> list[str]:
    """Rows with an opening block of settings made blank. If that block is prose, only the rules around it go."""
    fence = rows[0].strip() if rows else ""
    end = next((k for k, row in enumerate(rows) if k and row.strip() == fence), 0)
    if fence not in ("---", "+++") or not end:
        return rows
    inside = [row for row in rows[1:end] if row.strip() and not row.startswith("#")]
    key = re.match(r"([\w-]+) ?[:=]", inside[0]) if inside else None
    if key and (key[1][0].islower() or key[1] in ("Title", "Author") or not any(map(splitting.ends_sentence, inside))):
        return [""] * (end + 1) + rows[end + 1 :]
    return ["", *rows[1:end], "", *rows[end + 1 :]]


def _inside(opening: Token, tokens: Iterator[Token]) -> Iterator[Token]:
    """Take the tokens up to the one that closes `opening`."""
    return itertools.takewhile(lambda token: token.level > opening.level, tokens)


def _shown(tokens: Iterable[Token]) -> str:
    parts = (part for token in tokens for part in [*(token.children or ()), Token("softbreak", "", 0)])
    visible = (part for part in parts if part.type not in ("image", "html_inline") or _is_text(part))
    text = "".join("\n" if part.type.endswith("break") else part.content for part in visible)
    return splitting.one_line(re.sub(r"\[\^[^\]\s]+\]|^\[[ xX]\] ", "", text))


def _is_text(part: Token) -> bool:
    """Whether what parses as HTML is rather a writer's own, such as <S1> or <mask>."""
    known = r"<!--|</?(a|b|i|u|em|strong|span|sup|sub|code|kbd|mark|small|img|br)\b"
    return part.type == "html_inline" and not re.match(known, part.content)


def _is_code(lines: list[Line]) -> bool:
    """Whether a paragraph is a formula, or indented code. An indented paragraph of prose closes with a full stop."""
    is_indented = all(line.indent >= 4 for line in lines)
    return not lines or lines[0].text.startswith("$$") or (is_indented and not splitting.ends_sentence(lines[-1].text))


class Markdown:
    """One file. It remembers the file's link definitions, without which a link is not known for one."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.definitions: dict[str, Any] = {}
        # A footnote is made a block of HTML, so that it stays where it is.
        rows = [" " * line.indent + re.sub(r"^\[\^[^\]]+\]:.*", "<div>", line.text) for line in lines]
        self.tokens = _PARSER.parse("\n".join(_without_front_matter(rows)), self.definitions)

    def _lines(self, token: Token) -> list[Line]:
        first, end = token.map or (0, 0)
        return [line for line in map(Line.unquoted, self.lines[first:end]) if line.text]

    def blocks(self) -> Iterator[Block]:
        tokens = iter(self.tokens)
        for token in tokens:
            lines = self._lines(token)
            if token.type in ("bullet_list_open", "ordered_list_open"):
                inside = _inside(token, tokens)
                yield Block("list", lines, [(self._lines(item), _shown(_inside(item, inside))) for item in inside])
            elif token.type == "heading_open":
                yield Block("heading", lines)
            elif token.type in _NOT_TEXT or (token.type == "paragraph_open" and _is_code(lines)):
                yield Block("other", lines)
            elif token.type == "paragraph_open" and _shown(_inside(token, tokens)):
                yield Block("paragraph", [line._replace(text=_HARD_BREAK.sub("", line.text)) for line in lines])

    def text(self, source: str) -> str:
        """A sentence without its markup."""
        return _shown(_PARSER.parseInline(source, self.definitions))

    def _html(self, source: str) -> str:
        return str(_PARSER.renderInline(source, self.definitions))

    def cuts(self, source: str, language: str) -> list[int]:
        """Where a paragraph's sentences start, but for those within emphasis, a link or other inline markup."""
        shown = _CODE_OR_FORMULA.sub(lambda code: "X".ljust(len(code[0]), "x"), source)  # a word, to the splitter
        starts = [0]
        for cut in splitting.cuts(source, language, _MARKUP.sub(splitting.blank, shown)):
            before, after = source[starts[-1] : cut], source[cut : cut + _REACH]
            in_html = any(before.count(f"<{t}") > before.count(f"</{t}") for t in re.findall(r"</(\w+)>", after))
            apart = self._html(before) + self._html(after)
            if not in_html and apart.split() == self._html(before + after).split() and self.text(before):
                starts.append(cut)
        return starts[1:]
