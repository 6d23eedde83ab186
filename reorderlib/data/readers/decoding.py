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

from charset_normalizer import from_bytes

log = logging.getLogger(__name__)
MAX_BYTES = 2**30  # per file, after unpacking
GZIP = b"\x1f\x8b"
_HEAD = 2**22  # bytes from which the encoding is told
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # nearly any bytes are valid cp1252, so it comes last
_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n?|\n)|[^\r\n]+")
_UNREADABLE = re.compile("[\0\udc80-\udcff]")


def too_large(name: str) -> ValueError:
    """The refusal of a file over the limit."""
    return ValueError(f"{name} holds more than the limit of {MAX_BYTES:,} bytes; split it into a folder of files")


def _detect(head: bytes, name: str) -> str:
    """The first encoding that fits. The library's own favourite can be cp1252 for valid UTF-8, as in "½ each"."""
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    fitting = [match.encoding for match in matches if match.encoding != "cp1252" or match.chaos < 1]
    encoding = min(fitting, key=_ENCODINGS.index, default="utf_8")  # whose refusal names the line
    if encoding == "cp1252":
        log.warning(f"{name} is not UTF-8, and is read as cp1252 (Windows). If that is wrong, set `encoding`.")
    return encoding


def _keeping_the_mark(encoding: str, head: bytes) -> str:
    """The codec that reads a byte order mark as a character, so that writing the text gives the same bytes."""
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
            for number, line in enumerate(self._decoded(), 1):
                if _UNREADABLE.search(line):
                    raise ValueError(
                        f"{self.name}, line {number}: not {self.encoding} text, or a NUL character. "
                        "Set `encoding`, for example to cp1251 or utf-16-le. "
                        "Save an Office file, a PDF, a Parquet table or an archive as text, CSV or JSON"
                    )
                yield line
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{self.name} is a damaged or incomplete gzip file ({error})") from error
        except (UnicodeError, LookupError) as error:
            raise ValueError(f"{self.name} cannot be read as {self.encoding!r} ({error}); set `encoding`") from error

    def _decoded(self) -> Iterator[str]:
        content: Any = io.BufferedReader(self.stream, _HEAD)
        if content.peek().startswith(GZIP):
            content = io.BufferedReader(gzip.GzipFile(fileobj=content), _HEAD)
        head = content.peek()
        if len(head) == _HEAD:  # stop after an ASCII byte, so that no character is cut in two
            head = head[: next((end for end in range(_HEAD, 0, -4) if head[end - 1] < 0x80), _HEAD)]
        self.encoding = _keeping_the_mark(self.encoding or _detect(head, self.name), head)
        text = io.TextIOWrapper(content, self.encoding, errors="surrogateescape", newline="\n")
        size = 0
        while piece := text.readline(MAX_BYTES + 1):
            size += len(piece)
            if size > MAX_BYTES:
                raise too_large(self.name)
            yield from split_lines(piece)


def split_lines(text: str) -> list[str]:
    """A text's lines, each with its own line end."""
    return _LINE.findall(text)


def unix(lines: Iterable[str]) -> Iterator[str]:
    """Lines with Unix line ends, and without the marks that open and close files. Joined files have several."""
    return (re.sub(r"[\r\n]+", "\n", line.replace("\ufeff", "").removesuffix("\x1a")) for line in lines)


def read_text(stream: BinaryIO, name: str, encoding: str | None = None) -> str:
    """A file's whole text, with Unix line ends."""
    return "".join(unix(Lines(stream, name, encoding)))
