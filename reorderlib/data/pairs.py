"""Test sets of paired texts, in which one side is the more coherent."""

import csv
import io
import itertools
import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from reorderlib.data.corpora import existing_path
from reorderlib.data.downloads import FILES, fetch
from reorderlib.data.readers import decoding, json_files
from reorderlib.data.text import corpus_sentences
from reorderlib.documents import Pair

_PICKLES = {
    "insted-wiki": "insted-wiki/INSteD_intrusion_test_wikipedia.pkl",
    "insted-cnn": "insted-cnn/INSteD_intrusion_test_CNN.pkl",
    "storycloze": "storycloze/StoryCloze.pkl",
    "lmvlm": "lmvlm/LMvLM.pkl",
}
PAIR_SETS = [*_PICKLES, "probes", "summeval", "sample-pairs"]
#: Other people's scorers, and the files with their scores for SummEval's summaries.
_PEERS = {
    "RoBERTa (summaries)": "ccl-roberta-large-ours-cnndm",
    "RoBERTa (WSJ)": "ccl-roberta-large-ours-wsj",
    "BARTScore": "bartscore",
    "UNC": "unified-wsj",
    "extended entity grid": "eegrid-wsj",
    "neural entity grid": "cnn-coherence-wsj",
}
#: SummEval numbers its summarising systems, and those files name them.
_SUMMARISERS = {
    "LEAD-3": "M0",
    "neusum": "M1",
    "BanditSum": "M2",
    "RNES": "M5",
    "PG": "M8",
    "abssentrw": "M9",
    "Bottom-Up": "M10",
    "Improve-abs": "M11",
    "Unified-ext-abs": "M12",
    "ROUGESal": "M13",
    "Multi-task (Ent + QG)": "M14",
    "Closed book decoder": "M15",
    "T5": "M17",
    "GPT-2 (zero shot)": "M20",
    "BART": "M22",
    "Pegasus": "M23",
}


class _PlainUnpickler(pickle.Unpickler):
    """A pickle can run code only through the classes and functions that it names."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it names {module}.{name}, and only plain lists, dicts and strings are read")


def read_pickle(path: Path) -> Any:
    """The plain data in a pickle."""
    if path.stat().st_size > decoding.MAX_BYTES:
        raise decoding.too_large(str(path))
    try:
        return _PlainUnpickler(io.BytesIO(path.read_bytes())).load()
    except (pickle.UnpicklingError, EOFError, ValueError, IndexError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be read as a pickle: {error}") from error


def _pairs(path: Path, prefix: str = "") -> Iterator[Pair]:
    """The authors' format: entries with `pos`, and `neg` or a list `negs`; pickled, or as JSON or JSON lines."""
    if path.suffix.lower() in (".pkl", ".pickle"):
        values = [read_pickle(path)]
    else:
        with path.open("rb") as stream:
            values = [value for _, value in json_files.json_values(decoding.read_text(stream, str(path)), str(path))]
    for k, entry in enumerate(values[0] if len(values) == 1 and isinstance(values[0], list) else values):
        entry = entry if isinstance(entry, dict) else {}
        negatives = entry.get("negs", [entry.get("neg")])
        texts = [entry.get("pos"), *(negatives if isinstance(negatives, list) and negatives else [None])]
        if not all(isinstance(text, list) and all(isinstance(s, str) for s in text) for text in texts):
            raise ValueError(
                f"{path}, entry {k + 1}: expected `pos`, and `neg` or `negs`, each text a list of sentences"
            )
        yield from (Pair(f"{prefix}{k}", entry["pos"], negative) for negative in negatives)


class Summary(NamedTuple):
    """One system's summary of one of SummEval's articles."""

    article: str
    system: str
    rating: float  # the experts' mean, for coherence
    sentences: list[str]


def summeval_pairs() -> Iterator[tuple[Summary, Summary]]:
    """Every two summaries of one article that the experts rated differently for coherence, the better one first."""
    for article, entry in read_pickle(fetch("summeval/data.pkl")).items():
        summaries = [
            Summary(article, system, summary["scores"]["coherence"], corpus_sentences(summary["sys_summ"]))
            for system, summary in entry["sys_summs"].items()
        ]
        yield from ((a, b) for a, b in itertools.permutations(summaries, 2) if a.rating > b.rating)


def _peer_scores(file: str) -> dict[tuple[str, str], float]:
    _header, *rows = csv.reader(fetch(f"summeval-peers/{file}.csv").read_text(encoding="utf-8").splitlines())
    return {(article, _SUMMARISERS[name]): float(score) for article, name, score in rows if name in _SUMMARISERS}


def summeval_peers() -> dict[str, dict[tuple[str, str], float]]:
    """Six scorers' scores for each article and system, from Steen and Markert (2022). Higher is more coherent."""
    return {peer: _peer_scores(file) for peer, file in _PEERS.items()}


def load_pairs(name_or_path: str | Path) -> list[Pair]:
    """One of `PAIR_SETS`, or a file in the authors' format. A probe's ids begin with its name and a slash."""
    if name_or_path == "summeval":
        return [Pair(better.article, better.sentences, worse.sentences) for better, worse in summeval_pairs()]
    if name_or_path == "sample-pairs":  # model-written, in the manner of StoryCloze
        return list(_pairs(Path(__file__).with_name("sample-pairs.jsonl")))
    if name_or_path == "probes":
        files = {Path(f).stem.removeprefix("lingprobe_insted_"): f for f in FILES if f.startswith("probes/")}
        return [pair for probe, file in files.items() for pair in _pairs(fetch(file), f"{probe}/")]
    if name_or_path == "lmvlm":  # its two sides come in no particular order
        rated = zip(_pairs(fetch(_PICKLES["lmvlm"])), *lmvlm_labels(), strict=True)
        return [replace(pair, pos_is_better=2 * sum(votes) > len(votes)) for pair, *votes in rated]
    if name_or_path in _PICKLES:
        return list(_pairs(fetch(_PICKLES[str(name_or_path)])))
    return list(_pairs(existing_path(name_or_path, PAIR_SETS)))


def lmvlm_labels() -> list[list[bool]]:
    """For each of the three lists of crowd workers' labels, whether it prefers each pair's `pos`."""
    return [[label == "0" for label in labels] for labels in read_pickle(fetch("lmvlm/LMvLM_Annotations.pkl"))]
