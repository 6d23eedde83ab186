"""The results as HTML that needs no kernel.

JupyterLab and GitHub strip styles and SVG from a notebook that is not trusted. So each drawing is a table whose
numbers, arrows and bold type say it all, and colour only repeats that. Tints are translucent, and suit any theme.
"""

import html
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence

from reorderlib import terminal

BLUE, ORANGE = (0, 114, 178), (230, 140, 0)  # apart for colour-blind readers too
Colour = tuple[int, ...]
_CELL = "padding:3px 8px;border:none;vertical-align:top;"
SHOWN_OF_BEAM = 4


def _text(text: str) -> str:
    """A user's text, as text. MathJax does not see a delimiter that stands in an element of its own."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(terminal.printable(text)))


def _tint(colour: Colour, strength: float) -> str:
    return f"background-color:rgba({','.join(map(str, colour))},{0.55 * strength:.2f});"


def _along(place: int, n: int) -> Colour:
    """From blue for the first place to orange for the last."""
    share = place / max(n - 1, 1)
    return tuple(round(first + share * (last - first)) for first, last in zip(BLUE, ORANGE, strict=True))


def _cell(content: str, style: str = "", *, align: str = "left", tag: str = "td", span: int = 1) -> str:
    return f'<{tag} colspan="{span}" style="{_CELL}text-align:{align};{style}">{content}</{tag}>'


def _head(title: str, span: int = 1, align: str = "left") -> str:
    return _cell(title, "border-bottom:1px solid #888;", align=align, tag="th", span=span)


def _bold(content: str, is_bold: bool) -> str:
    return f"<b>{content}</b>" if is_bold else content


def _bar(share: float, width: int) -> str:
    return f'<span style="color:#3b8fc4;white-space:nowrap">{"▇" * round(share * width)}</span>'


def _figure(title: str, rows: Iterable[Sequence[str]], note: str = "") -> str:
    body = "".join(f'<tr style="background:none">{"".join(row)}</tr>' for row in rows)
    style = "border-collapse:collapse;table-layout:auto;margin:0;max-width:60em;font-size:inherit;color:inherit"
    below = f"<p><small>{note}</small></p>" if note else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        f'<p><b>{_text(title)}</b></p><table style="{style}">{body}</table>{below}</div>'
    )


def before_and_after(
    sentences: list[str], order: list[int], moved: Collection[int], starts: list[int], title: str
) -> str:
    """Two columns, in which a sentence keeps its number and its colour."""
    places = {k: place for place, k in enumerate(order)}

    def cells(k: int) -> list[str]:
        number = _cell(str(k + 1), _tint(_along(places[k], len(order)), 1), align="right")
        return [number, _cell(_bold(_text(sentences[k]), k in moved))]

    rows = [[_head("Before", 2), _head("After", 3)]] if moved else []
    for place, k in enumerate(order):
        if place and place in starts:
            rows.append([_cell("&nbsp;")])
        arrow = ""
        if k in moved and place != k:
            arrow = f"{'↑' if place < k else '↓'}&nbsp;{abs(place - k)}"
        rows.append([*cells(place), *cells(k), _cell(arrow)] if moved else cells(k))
    return _figure(title, rows)


def shaded_by_fit(
    sentences: list[str], fit: list[float], advice: Mapping[int, str], starts: list[int], title: str
) -> str:
    """The text, with more colour where a sentence fits less well."""
    rows = [[_head(""), _head("Sentence"), _head("Fit", align="right")]]
    for k, sentence in enumerate(sentences):
        if k and k in starts:
            rows.append([_cell("&nbsp;")])
        shown = f"<b>{_text(sentence)}</b><br><i>→ {_text(advice[k])}</i>" if k in advice else _text(sentence)
        shaded = _cell(shown, _tint(ORANGE, 1 - fit[k]))
        rows.append([_cell(str(k + 1), align="right"), shaded, _cell(f"{fit[k]:.2f}", align="right")])
    return _figure(title, rows, "Fit is the probability that the sentence is not at fault.")


def heat_map(sentences: list[str], order: list[int], weights: list[list[float]]) -> str:
    """A row for each input sentence, and a column for each step of the decoder."""
    rows = [[_head("Sentence", 2), *(_head(f"Step {step + 1}", align="right") for step in range(len(order)))]]
    for k, sentence in enumerate(sentences):
        row = [_cell(str(k + 1), align="right"), _cell(_text(sentence))]
        for placed, shares in zip(order, weights, strict=True):
            share = f"<b>[{shares[k]:.0%}]</b>" if placed == k else f"{shares[k]:.0%}"
            row.append(_cell(share, _tint(BLUE, shares[k] / max(shares)), align="right"))
        rows.append(row)
    note = "Each column shares out one step's attention on the text. Brackets mark the sentence that the step places."
    return _figure("Where the decoder looks", rows, note)


def ranking(scored: list[tuple[float, list[int]]], title: str) -> str:
    """Orders from the highest score down, each with a bar."""
    highest, lowest = scored[0][0], scored[-1][0]
    rows = [[_head("Order of the sentences"), _head("Raw score", 2)]]
    for score, order in scored:
        is_own = order == sorted(order)
        label = "<b>as written</b>" if is_own else " ".join(str(k + 1) for k in order)
        style = "padding:0 8px;" + _tint(ORANGE, 0.6 if is_own else 0)
        bar = _bar(0.05 + 0.95 * (score - lowest) / (highest - lowest or 1), 20)
        rows.append([_cell(label, style), _cell(f"{score:.2f}", style, align="right"), _cell(bar, style)])
    return _figure(title, rows, "The bars start at the lowest score.")


def words(bag: list[str], answer: list[str], beams: list[list[list[str]]], title: str) -> str:
    """The bag, the best of each beam, and the answer."""
    rows = [[_cell("Bag", tag="th"), _cell(" · ".join(map(_text, bag)), span=SHOWN_OF_BEAM)]]
    for step, beam in enumerate(beams, 1):
        row = [_cell(f"Beam&nbsp;{step}", tag="th")]
        for beginning in beam[:SHOWN_OF_BEAM]:
            wins = beginning == answer[: len(beginning)]
            row.append(_cell(_bold(_text(" ".join(beginning)), wins), _tint(BLUE, 0.5 if wins else 0)))
        rows.append(row)
    sentence = _cell(f"<b>{_text(' '.join(answer))}</b>", _tint(BLUE, 0.5), span=SHOWN_OF_BEAM)
    note = "Each beam shows its best beginnings, from left to right. The answer's are in bold." if beams else ""
    return _figure(title, [*rows, [_cell("Answer", tag="th"), sentence]], note)


def picture(sentences: list[str], order: list[int], title: str) -> str:
    """`before_and_after` as an SVG file, with a line from each sentence to its new place, on its own white card."""
    wrapped = [textwrap.wrap(terminal.printable(sentence), 42) or [""] for sentence in sentences]
    line, top, left, right, box = 18, 44, 16, 474, 350
    step = line * max(map(len, wrapped)) + 22
    width, height = right + box + left, top + step * len(order) + 30

    def text(x: float, y: float, content: str, weight: str = "normal") -> str:
        return f'<text x="{x}" y="{y}" font-weight="{weight}">{html.escape(content)}</text>'

    parts = [text(left, 28, "Before", "bold"), text(right, 28, "After", "bold"), text(left, height - 14, title)]
    for place, k in enumerate(order):
        colour, middle = f"rgb{_along(place, len(order))}", (step - 8) / 2
        for x, y in ((left, top + step * k), (right, top + step * place)):
            parts.append(
                f'<rect x="{x}" y="{y}" width="{box}" height="{step - 8}" rx="6" fill="{colour}" opacity=".2"/>'
            )
            first = y + middle + 5 - line * (len(wrapped[k]) - 1) / 2
            parts.append(text(x + 8, first, str(k + 1), "bold"))
            parts += [text(x + 30, first + line * row, piece) for row, piece in enumerate(wrapped[k])]
        start, end, bend = top + step * k + middle, top + step * place + middle, (left + box + right) / 2
        curve = f"M{left + box} {start} C{bend} {start} {bend} {end} {right} {end}"
        parts.append(f'<path d="{curve}" fill="none" stroke="{colour}" stroke-width="2.5"/>')
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}" role="img" '
        'font-family="Helvetica, Arial, sans-serif" font-size="14" fill="#1a1a1a">'
        f'<title>{html.escape(title)}</title><rect width="{width}" height="{height}" rx="10" fill="white"/>'
    )
    return "\n".join([opening, *parts, "</svg>", ""])
