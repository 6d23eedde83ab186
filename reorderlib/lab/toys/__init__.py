"""Things to play with, in a notebook or on the report's pages. They need no kernel.

Called with no arguments, each shows real models' stored answers on model-written texts.
`python -m reorderlib.lab.toys` computes those answers again.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from reorderlib.documents import Documents
from reorderlib.lab.toys import answers

STORED = Path(__file__).with_name("answers.json")
_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, "web"), autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
)


@dataclass(frozen=True, repr=False)
class Toy:
    """Plain HTML that reads by itself. Where scripts may run, one replaces it with something to play with."""

    kind: str
    data: dict[str, Any]

    def _repr_html_(self) -> str:
        data = json.dumps(self.data, separators=(",", ":"))
        return _PAGES.get_template("toy.html").render(kind=self.kind, toy=self.data, json=data)

    def __repr__(self) -> str:
        return f"<the {self.kind} toy: it shows itself in a notebook>"


def _stored(kind: str) -> Toy:
    return Toy(kind, json.loads(STORED.read_bytes())[kind])


def _are_live(**inputs: Any) -> bool:
    """Whether a toy was given its inputs. Stored answers must never pass for those of the caller's model or text."""
    missing = [name for name, value in inputs.items() if value is None]
    if 0 < len(missing) < len(inputs):
        raise ValueError(f"{missing[0]} is missing: give {' and '.join(inputs)}, or neither for the stored answers")
    return not missing


def order_a_story(model: Any = None, stories: Documents | None = None, *, name: str = "The model") -> Toy:
    """Put shuffled stories in order, and see your tau beside an orderer's. Give the stories in their true order."""
    if not _are_live(model=model, stories=stories):
        return _stored("story")
    return Toy("story", answers.stories(model, stories or [], name))


def decoder(model: Any = None, sentences: list[str] | None = None, *, name: str = "The model") -> Toy:
    """Step through a `ReBart`'s answer for up to five shuffled sentences: its probabilities, and its attention."""
    if not _are_live(model=model, sentences=sentences):
        return _stored("decoder")
    return Toy("decoder", answers.decoding(model, sentences or [], name))


def shuffle_quiz(records: Any = None, documents: Documents | None = None, *, name: str = "The model") -> Toy:
    """Take the block shuffle test against a model. Each of `shuffle_test`'s records on `documents` is a question."""
    if not _are_live(records=records, documents=documents):
        return _stored("quiz")
    return Toy("quiz", answers.quiz(records, documents or [], name))


def beams(
    model: Any = None, text: str | None = None, *, beam_sizes: Sequence[int] = (1, 2, 3, 5), name: str = "The model"
) -> Toy:
    """Step through an incremental language model's search over a text's words, with and without the future cost."""
    if not _are_live(model=model, text=text):
        return _stored("beams")
    return Toy("beams", answers.searches(model, [text or ""], beam_sizes, name))
