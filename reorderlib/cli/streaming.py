"""Long jobs: a file's documents in chunks, and their answers written as each chunk is finished."""

import argparse
import contextlib
import functools
import io
import itertools
import os
import pickle
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from reorderlib import progress, terminal
from reorderlib.cli import common
from reorderlib.documents import Document

if TYPE_CHECKING:
    from reorderlib.data.readers import Entry
    from reorderlib.data.readers.drafts import Draft

CHUNK = 8_000  # characters for each process in the first chunk, which is small so that answers come early
GROWTH = 10  # a later chunk is up to so many times as large, so that a batch can hold texts of like length
Command = Callable[[argparse.Namespace], int]


class Item(NamedTuple):
    """A document of the user's."""

    entry: "Entry"  # in the user's own characters, with its row
    plain: Document  # as a model reads it
    lines: list[int]  # for each sentence


def _n_processes() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def only_first_speaks(run: Command) -> Command:
    """Under Accelerate's launcher every process runs the command, and the models share out their batches."""

    @functools.wraps(run)
    def quiet_run(args: argparse.Namespace) -> int:
        if args.file == "-" and _n_processes() > 1:
            raise ValueError("several processes cannot share standard input; give a file")
        if _is_first_process():
            return run(args)
        with Path(os.devnull).open("w", encoding="utf-8") as nowhere:
            with contextlib.redirect_stdout(nowhere), contextlib.redirect_stderr(nowhere):
                run(args)
            return 0  # at any other status the launcher would end the first process, which may still be writing

    return quiet_run


def items(args: argparse.Namespace, content: bytes | None = None) -> Iterator[Item]:
    """The documents of the command's file, as they are read, or of its `content` if that was read before."""
    from reorderlib.data import readers
    from reorderlib.data.readers import layouts
    from reorderlib.own_text import texts

    options = layouts.Options(**common.reading(args))
    if content is None and args.file != "-":
        entries = readers.entries(Path(args.file), options)
    else:
        stream = sys.stdin.buffer if content is None else io.BytesIO(content)
        entries = readers.stream_entries(stream, common.name_of(args.file), options)
    for entry in entries:
        yield Item(entry, texts.for_model(entry.document), [entry.line] * len(entry.document))


def content_of(file: str) -> bytes:
    """A whole file, or enough of it to show that it is over the limit."""
    from reorderlib.data.readers import decoding

    with common.open_file(file) as stream:
        return stream.read(decoding.MAX_BYTES + 1)


def read_draft(args: argparse.Namespace, content: bytes, unit: str) -> "tuple[Draft, Iterator[Item]]":
    """A text or Markdown file, and its passages."""
    from reorderlib.data import readers
    from reorderlib.data.readers import drafts, layouts
    from reorderlib.own_text import texts

    options = layouts.Options(**common.reading(args))
    draft = drafts.read(content, common.name_of(args.file), options, unit)

    def item(passage: layouts.Passage) -> Item:
        document, lines = Document(passage.id, [u.text for u in passage.units]), [u.line for u in passage.units]
        return Item(readers.Entry(document, lines[0]), texts.passage_for_model(passage, unit, options.language), lines)

    return draft, map(item, draft.passages)


class Job(contextlib.AbstractContextManager["Job"]):
    """The documents, read to their end before any model loads, so that a mistake on the last line costs no work.

    They wait in a temporary file, and only one chunk is in memory at a time.
    """

    def __init__(self, found: Iterable[Item], file: str) -> None:
        self.total = self.done = self._n_chunks = 0
        with contextlib.ExitStack() as on_failure:
            self._waiting = on_failure.enter_context(tempfile.TemporaryFile())
            for chunk in _chunks(found):
                pickle.dump(chunk, self._waiting)
                self.total, self._n_chunks = self.total + len(chunk), self._n_chunks + 1
            if not self.total:
                raise ValueError(f"{common.name_of(file)} holds no documents")
            on_failure.pop_all()

    def __exit__(self, *exception: object) -> None:
        self._waiting.close()

    def _chunks(self) -> Iterator[list[Item]]:
        self._waiting.seek(0)
        return (pickle.load(self._waiting) for _ in range(self._n_chunks))

    def __iter__(self) -> Iterator[Item]:
        return itertools.chain.from_iterable(self._chunks())

    def note_short(self, consequence: str) -> None:
        """Say how many documents have fewer than two sentences: if all do, the file was probably read wrongly."""
        short = (item.plain.id for item in self if len(item.plain) < 2)
        if (first := next(short, None)) is not None:
            count = 1 + sum(1 for _ in short)
            which = (
                f"document {first} has" if count == 1 else f"{count} of {self.total} documents, such as {first}, have"
            )
            hint = " If the sentences belong together, see --layout." if count == self.total > 1 else ""
            terminal.tell(f"Note: {which} fewer than two sentences, {consequence}.{hint}")

    def run(self, answer: Callable[[list[Item]], str], description: str, file: IO[Any] | None = None) -> None:
        """Write the text that `answer` gives for each chunk: to a binary file, or else to standard output."""
        try:
            with contextlib.closing(progress.track(range(self.total), description)) as bar:  # type: ignore[type-var]
                next(bar)
                for chunk in self._chunks():
                    _write(answer(chunk), file)
                    self.done += len(chunk)
                    for _ in chunk:
                        next(bar, None)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"The first {self.done} of {self.total} documents are answered.") from None


def _chunks(found: Iterable[Item]) -> Iterator[list[Item]]:
    chunk, size, scale = [], 0, 1
    for item in found:
        chunk.append(item)
        size += 20 + sum(map(len, item.plain.sentences))  # an empty document counts too
        if size >= CHUNK * scale * _n_processes():
            yield chunk
            chunk, size, scale = [], 0, min(3 * scale, GROWTH)
    if chunk:
        yield chunk


def _write(text: str, file: IO[Any] | None) -> None:
    if file:
        file.write(text.encode("utf-8", "backslashreplace"))
        file.flush()
        return
    if text and sys.stdout.isatty() and sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)  # clears the progress bar's line
    print(text, end="", flush=True)


def is_input(args: argparse.Namespace) -> bool:
    """Whether `--output` names the file that is read."""
    if not args.output.exists():
        return False
    with contextlib.suppress(io.UnsupportedOperation):  # standard input need not be a file
        return os.path.samestat(os.stat(sys.stdin.fileno() if args.file == "-" else args.file), args.output.stat())
    return False


@contextlib.contextmanager
def output(path: Path | None) -> Iterator[IO[bytes] | None]:
    """The open file for `--output`. A file of that name is replaced only at the end; until then we write beside it."""
    if path is None:
        yield None
        return
    if not _is_first_process() or (path.exists() and not path.is_file()):  # such as a pipe
        with (path if _is_first_process() else Path(os.devnull)).open("wb") as file:
            yield file
        return
    target = path.resolve()
    others = (target.with_stem(f"{target.stem}.partial-{k}") for k in itertools.count(1))
    written = next(name for name in itertools.chain([target], others) if not name.exists())
    file = written.open("xb")
    try:
        with file:
            shutil.copymode(target, written)
            yield file
    except BaseException:
        if written.stat().st_size:
            terminal.tell(f"\nThe finished answers are in {written}")
        else:
            written.unlink()
        raise
    written.replace(target)
