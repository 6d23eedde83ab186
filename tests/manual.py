"""What a page of the manual promises: its Python, its commands, the names in its tables, and its links."""

import itertools
import re
import shlex

FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_PROGRAMS = ("reorderlib ", "./run_all.sh", "python -m reorderlib", "--set ")


def blocks(text, language):
    return [code for kind, code in FENCE.findall(text) if kind == language]


def prose(text):
    return FENCE.sub("", text)


def quoted_commands(text):
    """Those in running text, but for patterns such as `[NAME…]`."""
    spans = re.findall(r"`([^`\n]+)`", prose(text))
    return [span for span in spans if span.startswith(_PROGRAMS) and not re.search(r"\[[A-Z-]|…|\.\.\.", span)]


def commands(line):
    """The words of each command in a shell line, without redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_between, words in itertools.groupby(lexer, lambda word: word in ("|", "&&", "||", ";")):
        if not is_between:
            yield list(itertools.takewhile(lambda word: word not in ("<", ">", ">>"), words))


def tables(text):
    """Each table's first heading, and the first cell of each of its rows."""
    for table in re.findall(r"(?:^\|.*\n)+", prose(text), re.MULTILINE):
        heading, _, *cells = (re.split(r"(?<!\\)\|", row)[1].strip() for row in table.splitlines())
        yield heading, cells


def links(text):
    """The file and the anchor of each link within the repository. Either can be empty."""
    targets = re.findall(r"\]\((?![a-z]+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(text)))
    return [target.partition("#")[::2] for target in targets]


def anchors(text):
    """As GitHub makes them: lower case, without punctuation, and numbered if they repeat."""
    found = []
    for heading in re.findall(r"^#+ +(.*)", prose(text), re.MULTILINE):
        plain = re.sub(r"[^\w -]", "", re.sub(r"\]\([^)]*\)", "", heading.strip().lower())).replace(" ", "-")
        names = (f"{plain}-{k}" if k else plain for k in itertools.count())
        found.append(next(name for name in names if name not in found))
    return found
