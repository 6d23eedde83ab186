"""Moving the parts of a file, and nothing else. All the examples are model-written."""

import gzip
import io
from collections import Counter

import pytest
from fuzzing import many
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reorderlib.data import readers
from reorderlib.data.readers import drafts, layouts

ARTICLE = """---
title: The mill
---
# The mill

It **opened** in [1820](a.html "Yes. Then").[^1]  “It’s ours,” they said.
*It closed. We wept.* Now `a. B` is there.

```
x = 1. Y = 2.
```

9. Sand it. Be gentle.
   - Use a block.
10. Paint it.

> We came. We
> saw it.

[^1]: A note. It stays.
"""
REVERSED = """---
title: The mill
---
# The mill

Now `a. B` is there.  *It closed. We wept.*
“It’s ours,” they said. It **opened** in [1820](a.html "Yes. Then").[^1]

```
x = 1. Y = 2.
```

9. Paint it.
10. Sand it. Be gentle.
    - Use a block.

> We
> saw it. We came.

[^1]: A note. It stays.
"""
SAVED_AS = [
    lambda text: text.encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: ("\ufeff" + text).encode("utf-16-be"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: gzip.compress(text.encode(), mtime=0),
]


def backwards(draft):
    return [list(range(len(passage.units)))[::-1] for passage in draft.passages]


@pytest.mark.parametrize("save", [*SAVED_AS, lambda text: text.replace("\n", "\r\n").encode("cp1252")])
def test_only_the_sentences_move(save):
    draft = drafts.read(save(ARTICLE), "a.md")
    assert draft.to_bytes(backwards(draft)) == save(REVERSED)


def test_a_unit_has_its_text_its_line_and_its_span():
    draft = drafts.read(ARTICLE, "a.md")
    assert [passage.id for passage in draft.passages] == ["1", "2", "3"]
    first, second, third, _ = draft.passages[0].units
    assert (first.text, first.line) == ("It opened in 1820.", 6)
    assert (second.text, second.plain) == ("“It’s ours,” they said.", '"It\'s ours," they said.')
    assert (ARTICLE[third.start : third.end], third.line) == ("*It closed. We wept.*", 7)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.txt", "Hi Al,\nWe hid. It hailed.\nBest,\nJo\n", "Hi Al,\nIt hailed. We hid.\nBest,\nJo\n"),
        ("a.txt", "2) Sit.\n3) Eat.\n1) Go.", "1) Go.\n2) Eat.\n3) Sit."),
        ("a.txt", "1. Sit down. 2. Come in.", "1. Come in. 2. Sit down."),
        ("a.txt", "Title\n\nWe hid.\n\nIt hailed.\n", "Title\n\nIt hailed.\n\nWe hid.\n"),
        ("a.md", "- Sit.\n\t- Here.\n- Go.", "- Go.\n- Sit.\n\t- Here."),
        ("a.md", "Let $a. B$ be. We hid.\n\n    x = 1\n    Y = 2", "We hid. Let $a. B$ be.\n\n    x = 1\n    Y = 2"),
        ("a.md", "$$\nWe = 1. It = 2\n$$", "$$\nWe = 1. It = 2\n$$"),
        ("a.md", "1. Sit.\n\n1. Go.\n", "1. Go.\n\n1. Sit.\n"),
        ("a.md", "<b>We hid. We sat.</b> It hailed.", "It hailed. <b>We hid. We sat.</b>"),
        ("a.md", "[We hid. We sat.][a] It hailed.\n\n[a]: b", "It hailed. [We hid. We sat.][a]\n\n[a]: b"),
    ],
)
def test_frames_stay_and_numbers_rise(name, before, after):
    draft = drafts.read(before, name)
    assert draft.to_text(backwards(draft)) == after


def test_a_model_does_not_see_a_lists_numbers():
    [passage] = drafts.read("1. Go.\n2. Sit.").passages
    assert [(unit.text, unit.plain) for unit in passage.units] == [("1. Go.", "Go."), ("2. Sit.", "Sit.")]


@pytest.mark.parametrize(("name", "heading"), [("a.md", "# Later"), ("a.txt", "Later")])
def test_paragraphs_move_within_their_section(name, heading):
    first, second, third = "We came. We saw.", "Bring these:\n\n- a hat\n- a map", "> It hailed."
    draft = drafts.read("\n\n".join([first, second, third, heading, "We hid.", "We left.\n"]), name, unit="paragraph")
    assert draft.to_text(backwards(draft)) == "\n\n".join([third, second, first, heading, "We left.", "We hid.\n"])


def test_what_cannot_be_done_is_refused():
    with pytest.raises(drafts.NotADraft, match=r"a\.csv is read as csv"):
        drafts.read("text\nGo.", "a.csv")
    with pytest.raises(ValueError, match="no order of the 2 units of passage 1"):
        drafts.read("We hid. We sat.").to_text([[0, 0]])


PIECES = ["We hid.", "It hailed!", "Go on", "and so", "“Zoë’s.”", "他来了。", "pro-", "Best,", "Hi Al,", "[^1]", "😞"]
PIECES += [
    "- ",
    "1. ",
    "2. ",
    "10) ",
    "> ",
    "# ",
    "*",
    "**",
    "`",
    "[",
    "](a)",
    "<b>",
    "</b>",
    "---",
    "```",
    "\\",
    "\xa0",
]
PIECES += [" "] * 8 + ["\n"] * 6 + ["\n\n", "\n\n", "\r\n", "\t", "   "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map(
    lambda pieces: "We came. " * (len(pieces) % 2) + "".join(pieces)
)
NAMES = st.sampled_from(["text", "markdown"])
LAYOUTS = st.sampled_from([None, None, *layouts.LAYOUTS])


@many
@given(TEXTS, NAMES, LAYOUTS, st.sampled_from(drafts.UNITS), st.sampled_from(SAVED_AS), st.randoms())
def test_a_file_comes_back_and_no_order_loses_a_character(text, kind, layout, unit, save, random):
    draft = drafts.read(save(text), "a", layouts.Options(kind, layout=layout), unit)
    unchanged = [list(range(len(passage.units))) for passage in draft.passages]
    assert draft.to_bytes(unchanged) == save(text)
    assert draft.source.encode(draft.encoding) in (save(text), text.encode())  # the second if it was gzipped
    edges = [edge for p in draft.passages for u in p.units for edge in (u.start - len(u.marker), u.start, u.end)]
    assert edges == sorted(edges)
    shuffled = draft.to_text([random.sample(order, len(order)) for order in unchanged])
    assert Counter(shuffled.replace(" ", "")) == Counter(draft.source.replace(" ", ""))  # an item's indent can change


@many
@given(TEXTS, NAMES, LAYOUTS, st.sampled_from(SAVED_AS))
def test_a_draft_has_the_sentences_that_are_loaded(text, kind, layout, save):
    options = layouts.Options(kind, layout=layout)
    loaded = readers.read_stream(io.BytesIO(save(text)), "a", options)
    passages = drafts.read(save(text), "a", options).passages
    assert [(p.id, [unit.text for unit in p.units]) for p in passages] == [(d.id, d.sentences) for d in loaded]


@many
@given(st.lists(st.tuples(st.sampled_from(["{}", "*{}*", "**{}**", "[{}](a)", "`{}`"]), st.integers(1, 2)), min_size=1))
def test_inline_markup_renders_as_before(runs):
    draft = drafts.read(" ".join(markup.format(" ".join(["We hid."] * n)) for markup, n in runs), "a.md")
    before, after = (MarkdownIt().renderInline(text) for text in (draft.source, draft.to_text(backwards(draft))))
    assert Counter(before.split()) == Counter(after.split())
