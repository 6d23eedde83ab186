"""Seeds that depend on what they are for, not on what was drawn before."""

import hashlib
import random


def derive(*parts: object) -> int:
    """A 63-bit seed that is the same in every process, unlike `hash`."""
    digest = hashlib.sha256("\x1f".join(map(str, parts)).encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1


def generator(*parts: object) -> random.Random:
    """A random generator of its own for one purpose, such as `generator(seed, document.id)`."""
    return random.Random(derive(*parts))
