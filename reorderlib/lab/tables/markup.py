"""Computed sentences in Markdown. They may name a user's file, and that name must stay text."""

import re

# Jupyter finds mathematics after the Markdown is rendered, but never across a tag.
_SPELLED = {"<": "&lt;", "$": "<span>&#36;</span>", "\\": "&#92;", "](": "&#93;("}


def inert(text: str) -> str:
    """Markdown that keeps its emphasis, but can hold no HTML, mathematics, link or image."""
    return re.sub(r"[<$\\]|\]\(", lambda found: _SPELLED[found[0]], text)
