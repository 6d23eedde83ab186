"""Which subword may come next, if a decoder is to write exactly the items of a bag.

What is written can have several readings. With "cat" and "cat|nip" in the bag, the piece "cat"
either is a word or begins one, and only a later piece tells which. So all readings are kept.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

Pieces = tuple[int, ...]


class Reading(NamedTuple):
    """One way to divide the pieces so far into items."""

    order: tuple[int, ...]  # the items begun
    to_come: Pieces  # what is missing of the last
    left: tuple[int, ...]  # how many of each item are still in the bag


def start(counts: Sequence[int]) -> list[Reading]:
    """The one reading of nothing."""
    return [Reading((), (), tuple(counts))]


def allowed(readings: list[Reading], spellings: Sequence[Pieces]) -> list[int]:
    """The pieces that go on with an item or, between items, begin one that is left."""
    pieces = set()
    for reading in readings:
        if reading.to_come:
            pieces.add(reading.to_come[0])
        else:
            pieces.update(spelling[0] for spelling, count in zip(spellings, reading.left, strict=True) if count)
    return sorted(pieces)


def _continued(reading: Reading, piece: int, spellings: Sequence[Pieces]) -> Iterator[Reading]:
    if reading.to_come:
        if reading.to_come[0] == piece:
            yield reading._replace(to_come=reading.to_come[1:])
        return
    for k, count in enumerate(reading.left):
        if count and spellings[k][0] == piece:
            left = (*reading.left[:k], count - 1, *reading.left[k + 1 :])
            yield Reading((*reading.order, k), spellings[k][1:], left)


def after(readings: list[Reading], piece: int, spellings: Sequence[Pieces]) -> list[Reading]:
    """The readings with one more piece. Of those that have the same future, one is enough."""
    longer = (new for reading in readings for new in _continued(reading, piece, spellings))
    return list({(reading.to_come, reading.left): reading for reading in longer}.values())
