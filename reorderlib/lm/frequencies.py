"""English word counts that come with the package, for a future cost without a corpus. `lab.word_counts` makes them."""

from collections import Counter
from pathlib import Path

FILE = Path(__file__).with_name("word-counts.tsv")


def packaged() -> Counter[str]:
    """How often each word occurs."""
    rows = (line.split("\t") for line in FILE.read_text(encoding="utf-8").splitlines())
    return Counter({word: int(count) for word, count in rows})
