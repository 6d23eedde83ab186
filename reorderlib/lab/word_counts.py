"""Makes `lm/word-counts.tsv`, the word frequencies that come with the package: `python -m reorderlib.lab.word_counts`.

They are counted in the training splits of public corpora. None is from the Wall Street Journal, on which we test.
"""

from collections import Counter

from reorderlib import data, storage
from reorderlib.lm import frequencies

CORPORA = ("abc", "brown-fiction", "rocstories", "wikipedia")
MIN_COUNT = 5  # keeps the file under 200 kB


def table() -> str:
    """A line for each word that is seen often enough: the word, a tab and its count, commonest first."""
    documents = (document for name in CORPORA for document in data.load(name, "train"))
    counts = Counter(word for d in documents for sentence in d.sentences for word in data.tokenize(sentence))
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return "".join(f"{word}\t{count}\n" for word, count in ranked if count >= MIN_COUNT)


if __name__ == "__main__":
    storage.write_text(frequencies.FILE, table())
