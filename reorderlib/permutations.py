"""Orders and the distances between them.

An order is a list in which `order[k]` is the input index of the item that belongs at position k.
"""

import bisect
import functools
import math
import random
from collections.abc import Hashable, Sequence
from typing import TypeVar

from reorderlib import checks

T = TypeVar("T")
Order = list[int]


def is_permutation(order: Sequence[int], n: int) -> bool:
    """Whether `order` names each of 0..n-1 exactly once."""
    checks.is_list(order, "an order")
    return len(order) == n and set(order) == set(range(n))


def _check(order: Sequence[int], n: int) -> None:
    if not is_permutation(order, n):
        raise ValueError(f"{list(order)} is not an order of {n} items: each of 0..{n - 1} must occur once")


def apply(order: Sequence[int], items: Sequence[T]) -> list[T]:
    """The items, arranged as `order` says."""
    checks.is_list(items, "the items", letters=True)
    _check(order, len(items))
    return [items[i] for i in order]


def invert(order: Sequence[int]) -> Order:
    """The order that undoes `order`."""
    _check(order, len(order))
    return sorted(range(len(order)), key=order.__getitem__)


def relative(a: Sequence[Hashable], b: Sequence[Hashable]) -> Order:
    """For each item of `a`, its position in `b`. Both must be permutations of one set."""
    for order in (a, b):
        checks.is_list(order, "an order", letters=True)
    a, b = (x.tolist() if hasattr(x, "tolist") else list(x) for x in (a, b))
    position = {item: k for k, item in enumerate(b)}
    if not (len(a) == len(b) == len(position) and set(a) == set(position)):
        raise ValueError(f"{a} and {b} are not permutations of one set: an item is repeated, missing or extra")
    return [position[item] for item in a]


def swap_distance(a: Sequence[Hashable], b: Sequence[Hashable]) -> int:
    """The fewest swaps of any two items that turn `a` into `b`: n minus the number of cycles."""
    target, swaps = relative(a, b), 0
    for i in range(len(target)):
        while (j := target[i]) != i:  # each swap sends one item home
            target[i], target[j] = target[j], j
            swaps += 1
    return swaps


def inversions(a: Sequence[Hashable], b: Sequence[Hashable]) -> int:
    """The number of pairs that `a` and `b` put in opposite order."""
    seen: list[int] = []
    count = 0
    for position in relative(a, b):
        count += len(seen) - bisect.bisect(seen, position)
        bisect.insort(seen, position)
    return count


def random_order(n: int, seed: int) -> Order:
    """One of the n! orders, each as likely as any other; the identity is among them."""
    return random.Random(seed).sample(range(n), n)


@functools.cache
def _cycle_counts(n: int) -> list[list[int]]:
    """`counts[m][c]` is how many orders of m items have c cycles (Stirling numbers of the first kind)."""
    counts = [[1] + [0] * n]
    for m in range(n):
        counts.append([0] + [counts[m][c - 1] + m * counts[m][c] for c in range(1, n + 1)])
    return counts


def order_at_distance(n: int, swaps: int, seed: int) -> Order:
    """An order drawn uniformly from those that are exactly `swaps` swaps from the identity."""
    if not 0 <= swaps < max(n, 1):
        raise ValueError(f"an order of {n} items is 0 to {max(n - 1, 0)} swaps from the identity, not {swaps}")
    rng, counts = random.Random(seed), _cycle_counts(n)
    order, cycles = list(range(n)), n - swaps
    # As in Fisher-Yates, item m either stays, closing a cycle, or swaps with an earlier one.
    for m in range(n, 0, -1):
        if rng.randrange(counts[m][cycles]) < counts[m - 1][cycles - 1]:
            cycles -= 1
        else:
            j = rng.randrange(m - 1)
            order[m - 1], order[j] = order[j], order[m - 1]
    return order


def distinct_shuffles(sentences: Sequence[str], count: int, seed: int, block_size: int = 1) -> list[Order]:
    """Up to `count` shuffles whose texts differ from one another and from the original.

    Blocks of `block_size` sentences, counted from the start, move as units. Fewer than `count`
    come back only when no more exist.
    """
    checks.is_list(sentences, "the sentences", letters=True)
    if block_size < 1 or count < 1:
        raise ValueError(f"block_size and the number of shuffles must be at least 1, not {block_size} and {count}")
    n, rng = len(sentences), random.Random(seed)
    blocks = [range(start, min(start + block_size, n)) for start in range(0, n, block_size)]
    kinds: dict[str, list[range]] = {}
    for block in blocks:
        kinds.setdefault(" ".join(sentences[i] for i in block), []).append(block)
    arrangements = math.factorial(len(blocks)) // math.prod(math.factorial(len(same)) for same in kinds.values())
    if all(f"{a} {b}" == f"{b} {a}" for a in kinds for b in kinds):
        return []  # the blocks all repeat one phrase, so every arrangement reads alike
    texts = [text for text, same in kinds.items() for _ in same]
    tried, seen, found = set[tuple[str, ...]](), {" ".join(sentences)}, list[Order]()
    while len(found) < count and len(tried) < arrangements:
        arrangement = tuple(rng.sample(texts, len(texts)))
        tried.add(arrangement)
        if (text := " ".join(arrangement)) not in seen:
            seen.add(text)
            unused = {kind: iter(same) for kind, same in kinds.items()}
            found.append([i for kind in arrangement for i in next(unused[kind])])
    return found
