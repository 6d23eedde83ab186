"""Loading a corpus by name, or a user's files by path."""

import difflib
import functools
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from reorderlib.data import abstracts, everyday, prose, readers, splits, syntax
from reorderlib.data.text import detokenize, tokenize
from reorderlib.data.trees import Tagged
from reorderlib.data.wsj_grids import wsj_grids
from reorderlib.documents import Document
from reorderlib.errors import Unavailable

log = logging.getLogger(__name__)
T = TypeVar("T")
_SENTENCE_CORPORA = {"conll2000": syntax.conll2000, "ptb": syntax.ptb}
_STRETCH = 30  # sentences
_TAGGED_CORPORA = ("wsj", "brown-fiction", "brown-government", "brown-nonfiction", "sample-trees")


def _sentence_each(name: str) -> splits.Splits:
    parts = _SENTENCE_CORPORA[name]().items()
    return {part: [Document(f"{part}-{k}", [" ".join(s.words)]) for k, s in enumerate(rows)] for part, rows in parts}


def _conll2000_text() -> splits.Splits:
    """`conll2000` is WSJ text in running order. It marks no article's end, so a stretch can span two articles."""

    def stretches(part: str, rows: list[Tagged]) -> list[Document]:
        text = [detokenize(sentence.words) for sentence in rows]
        return [Document(f"{part}-{k}", text[k : k + _STRETCH]) for k in range(0, len(text), _STRETCH)]

    return {part: stretches(part, rows) for part, rows in syntax.conll2000().items()}


def _brown() -> splits.Splits:
    fiction, government = prose.from_tagged("brown-fiction"), prose.from_tagged("brown-government")
    return {part: fiction[part] + government[part] for part in splits.SPLITS}


CORPORA: dict[str, Callable[[], splits.Splits]] = {
    "sample": prose.sample,
    "abc": prose.abc,
    **{name: functools.partial(prose.from_tagged, name) for name in _TAGGED_CORPORA},
    "brown": _brown,
    **{name: functools.partial(_sentence_each, name) for name in _SENTENCE_CORPORA},
    "conll2000-text": _conll2000_text,
    "neurips": abstracts.neurips,
    "neurips-standard": abstracts.neurips_standard,
    "aan": abstracts.aan,
    "acl": abstracts.acl,
    "nsf": abstracts.nsf,
    "nsf-with-giveaways": functools.partial(abstracts.nsf, keep_giveaways=True),
    "arxiv": abstracts.arxiv,
    "arxiv-with-acl": abstracts.arxiv_with_acl,
    "rocstories": prose.rocstories,
    "rocstories-full": prose.rocstories_full,
    "sind": prose.sind,
    "sind-full": prose.sind_full,
    "movie-plots": prose.movie_plots,
    "billsum": prose.billsum,
    "reddit-tifu": prose.reddit_tifu,
    "wikipedia": prose.wikipedia,
    "onestop": everyday.onestop,
    "onestop-paragraphs": functools.partial(everyday.onestop, by_paragraph=True),
    "gum": everyday.gum,
    "gum-paragraphs": functools.partial(everyday.gum, by_paragraph=True),
    "wikihow": everyday.wikihow,
    "myfixit": everyday.myfixit,
    "dialogsum": everyday.dialogsum,
    "wsj-grids": wsj_grids,
    "wsj-grids-with-order": functools.partial(wsj_grids, keep_order=True),
}


def existing_path(name: str | Path, known: list[str]) -> Path:
    """The path that a name stands for, when it is not one of the `known` corpora."""
    if not (path := Path(name).expanduser()).exists():
        close = difflib.get_close_matches(str(name), known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the corpora are {', '.join(known)}"
        raise Unavailable(f"{str(name)!r} is neither a corpus nor a file; {hint}")
    return path


def _note_namesake(name: str) -> None:
    """A corpus's name wins over a file or folder of that name, which the user may have meant."""
    if Path(name).exists():
        log.warning(f"Using the named corpus {name!r}. For your own file or folder of that name, write ./{name}")


def _select(parts: Mapping[str, list[T]], split: str | None, limit: int | None) -> list[T]:
    if split is not None and split not in splits.SPLITS:
        raise ValueError(f"split must be one of {splits.SPLITS} or None, not {split!r}")
    if limit is not None and limit < 0:
        raise ValueError(f"limit cannot be negative, but is {limit}")
    return (parts[split] if split else [item for part in parts.values() for item in part])[:limit]


def load(
    name_or_path: str | Path, split: str | None = None, *, limit: int | None = None, **options: Any
) -> list[Document]:
    """The first `limit` documents of a split ("train", "dev" or "test"), or of the whole corpus.

    `options` say how to read a file: see `data.readers.Options`.
    """
    if isinstance(name_or_path, str) and name_or_path in CORPORA:
        if options:
            raise TypeError(f"{', '.join(options)} applies to files, but {name_or_path!r} is a named corpus")
        _note_namesake(name_or_path)
        return _select(CORPORA[name_or_path](), split, limit)
    if _is_treebank(name_or_path) and not options:
        articles = syntax.treebank_articles(Path(name_or_path).expanduser()).items()
        parts = {part: [Document(key, [s.text for s in rows[key]]) for key in rows] for part, rows in articles}
        return _select(parts, split, limit)
    entries = readers.entries(existing_path(name_or_path, list(CORPORA)), readers.Options(**options))
    documents = [entry.document for entry in entries]
    return _select(splits.split(documents) if split else {"all": documents}, split, limit)


def recall(records: Any) -> list[Document]:
    """The documents behind records of one corpus, from their `dataset`, `id` and `n_sentences`."""
    [name] = records["dataset"].unique()
    documents = load("arxiv-with-acl" if name == "arxiv" else name)  # earlier records can name what `arxiv` now omits
    found, rows = {document.id: document for document in documents}, records.drop_duplicates("id")
    if missing := [key for key in rows["id"] if key not in found]:
        raise Unavailable(f"{name} here lacks {len(missing)} of the records' documents, such as {missing[0]!r}")
    return [Document(key, found[key].sentences[:n]) for key, n in zip(rows["id"], rows["n_sentences"], strict=True)]


def _is_treebank(name_or_path: str | Path) -> bool:
    return name_or_path not in CORPORA and any(Path(name_or_path).expanduser().rglob("*.[mM][rR][gG]"))


def check(name_or_path: str | Path, **options: Any) -> None:
    """Fetch a corpus if need be, and raise what loading it would raise."""
    load(name_or_path, limit=0, **options)


def load_tagged(name_or_path: str | Path, split: str | None = None, *, limit: int | None = None) -> list[Tagged]:
    """Tokenised sentences: of a treebank with its annotation, or of any other corpus without."""
    if name_or_path in _SENTENCE_CORPORA:
        _note_namesake(str(name_or_path))
        return _select(_SENTENCE_CORPORA[str(name_or_path)](), split, limit)
    if _is_treebank(name_or_path):
        return _select(syntax.treebank(Path(name_or_path).expanduser()), split, limit)
    documents = load(name_or_path, split)
    if name_or_path in _TAGGED_CORPORA:
        tagged = syntax.tagged_documents(str(name_or_path))
        sentences = [sentence for document in documents for sentence in tagged[document.id]]
    else:
        sentences = [Tagged(tokenize(sentence)) for document in documents for sentence in document.sentences]
    return _select({"all": sentences}, None, limit)
