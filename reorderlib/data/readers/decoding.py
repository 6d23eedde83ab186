"""From a user's bytes to lines of text."""

import codecs
import gzip
import io
import logging
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import charset_normalizer

log = logging.getLogger(__name__)
MAX_BYTES = 2**30  # per file, after unpacking
GZIP = b"\x1f\x8b"
_HEAD = 2**22  # bytes from which the encoding is told
_ENCODINGS = [
    "utf_8",
    "utf_16",
    "utf_32",
    "cp1252",
]  # nearly any bytes are valid cp1252, so it comes last, and must read like language
_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n?|\n)|[^\r\n]+")
_UNREADABLE = re.compile("[\0\udc80-\udcff]")


def too_large(name: str) -> ValueError:
    """The refusal of a file over the limit."""
    return ValueError(f"{name} holds more than the limit of {MAX_BYTES:,} bytes; split it into a folder of files")


def _detect(head: bytes, name: str) -> str:
    if len(head) == _HEAD:  # do not end within a character
        head = head[: next((end for end in range(_HEAD, 0, -4) if head[end - 1] < 0x80), _HEAD)]
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=math.inf)
    valid = {same for m in matches for same in m.could_be_from_charset if same != "cp1252" or m.chaos < 1}
    encoding = min(valid or {"utf_8"}, key=_ENCODINGS.index)
    if encoding == "cp1252":
        log.warning(f"{name} is not UTF-8, and is read as cp1252 (Windows). If that is wrong, set `encoding`.")
    return encoding


def _keeping_the_mark(encoding: str, head: bytes) -> str:
    """The codec that reads a byte order mark as a character, so that writing the text gives the same bytes."""
    try:
        "".encode(encoding)
    except LookupError as error:
        raise ValueError(f"there is no `encoding` called {encoding!r}") from error
    codec = codecs.lookup(encoding).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-be" if head.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else f"{codec}-le"
    return codec


class Lines:
    """The lines of an open file, gzipped or not, as they are read. Each keeps its line end. Reading closes the file."""

    def __init__(self, stream: BinaryIO, name: str, encoding: str | None = None) -> None:
        self.stream: Any = stream
        self.name, self.encoding = name, encoding

    def __iter__(self) -> Iterator[str]:
        try:
            yield from self._decoded(io.BufferedReader(self.stream, _HEAD))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{self.name} is a damaged or incomplete gzip file ({error})") from error
        except UnicodeDecodeError as error:
            raise ValueError(f"{self.name} is not valid {self.encoding}; set `encoding`") from error

    def _decoded(self, content: Any) -> Iterator[str]:
        if content.peek().startswith(GZIP):
            content = io.BufferedReader(gzip.GzipFile(fileobj=content), _HEAD)
        self.encoding = _keeping_the_mark(self.encoding or _detect(content.peek(), self.name), content.peek())
        text = io.TextIOWrapper(content, self.encoding, errors="surrogateescape", newline="\n")
        size, number = 0, 0
        while piece := text.readline(MAX_BYTES + 1):
            size += len(piece)
            if size > MAX_BYTES:
                raise too_large(self.name)
            for line in split_lines(piece):
                number += 1
                if _UNREADABLE.search(line):
                    raise ValueError(
                        f"{self.name}, line {number}: not {self.encoding} text. Set `encoding`, for example to cp1251 "
                        "or utf-16-le. Save an Office file, a PDF, a Parquet table or an archive as text, CSV or JSON"
                    )
                yield line


def split_lines(text: str) -> list[str]:
    """A text's lines, each with its own line end."""
    return _LINE.findall(text)


def unix(lines: Iterable[str]) -> Iterator[str]:
    """Lines with Unix line ends, and without the marks that open and close files. Joined files have several."""
    return (re.sub(r"[\r\n]+", "\n", line.replace("\ufeff", "").removesuffix("\x1a")) for line in lines)


def read_text(stream: BinaryIO, name: str, encoding: str | None = None) -> str:
    """A file's whole text, with Unix line ends."""
    return "".join(unix(Lines(stream, name, encoding)))
