"""The paragraphs of a Markdown file."""

import logging
import re

from markdown_it import MarkdownIt

log = logging.getLogger(__name__)
_PARSER = MarkdownIt().enable("table").disable("code")  # an indented paragraph is still a paragraph
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n[\w-]+ ?[:=].*?\n\1$", re.DOTALL | re.MULTILINE)


def paragraphs(text: str, name: str) -> str:
    """The paragraphs and list items without their markup, each on the lines where it stood."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines, left_out = [""] * (text.count("\n") + 1), 0
    tokens = _PARSER.parse(text)
    for k, token in enumerate(tokens):
        left_out += token.type in ("heading_open", "fence", "table_open", "html_block")
        if token.type == "paragraph_open" and token.map:
            parts = [p for p in tokens[k + 1].children or () if p.type != "image" and p.content[:4] != "<!--"]
            shown = "".join("\n" if part.type.endswith("break") else part.content.replace("\n", " ") for part in parts)
            for number, line in enumerate(filter(str.strip, shown.split("\n")), token.map[0]):
                lines[number] = line
    if left_out:
        log.warning(f"{name}: {left_out} headings, tables and blocks of code or HTML are left out.")
    return "\n".join(lines)
