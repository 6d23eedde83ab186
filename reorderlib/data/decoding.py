"""From a user's bytes to text."""

import codecs
import gzip
import io
import logging
import re
import unicodedata
import zlib
from typing import BinaryIO

log = logging.getLogger(__name__)
MAX_BYTES = 2**30  # per file, after unpacking
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_PLAIN = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "\ufeff": None, "\u200b": None})


def too_large(name: str) -> ValueError:
    """The refusal of a file over the limit."""
    return ValueError(f"{name} holds more than the limit of {MAX_BYTES:,} bytes; split it into a folder of files")


def _read_limited(stream: BinaryIO | gzip.GzipFile, name: str) -> bytes:
    content = bytearray()
    while chunk := stream.read(2**20):
        content += chunk
        if len(content) > MAX_BYTES:
            raise too_large(name)
    return bytes(content)


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        return False
    return True


def _guess(content: bytes, name: str) -> str:
    if marked := next((encoding for mark, encoding in _MARKS.items() if content.startswith(mark)), None):
        return marked
    if content.startswith((b"PK\x03\x04", b"%PDF", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{name} is an archive, a PDF or an Office file; save it as plain text, CSV or JSON")
    head = content[:4096]
    stray = 10 * head.count(0) < len(head) and not re.search(rb"[\x01-\x08]", head)
    if b"\0" in head and len(content) % 2 == 0 and not (stray and _is_utf8(content)):
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    # Western text has a stray accent here and there. Runs of high bytes mean another script, or damaged UTF-8.
    if not _is_utf8(content) and not re.search(rb"[\xc0-\xff]{4}|[\xc2\xc3][\x80-\xbf]|\xe2\x80", content):
        log.warning(f"{name} is not UTF-8, and is read as cp1252 (Windows). If that is wrong, set `encoding`.")
        return "cp1252"
    return "utf-8"


def read_text(stream: BinaryIO, name: str, encoding: str | None = None) -> str:
    """A file's text with Unix line ends, unpacked if it is gzipped."""
    content = _read_limited(stream, name)
    try:
        if content.startswith(b"\x1f\x8b"):
            content = _read_limited(gzip.GzipFile(fileobj=io.BytesIO(content)), name)
        encoding = encoding or _guess(content, name)
        text = content.decode(encoding)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{name} is a damaged or incomplete gzip file ({error})") from error
    except LookupError as error:
        raise ValueError(f"there is no encoding called {encoding!r}") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{name}, line {line}: not valid {encoding}; set `encoding`, for example to cp1251") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"{name}, line {line}: a NUL character. Remove it or, if this is not {encoding}, set `encoding`"
        )
    return re.sub(r"\r\r\n|\r\n?", "\n", text.removeprefix("\ufeff").removesuffix("\x1a"))


def tidy(text: str) -> str:
    """One spelling for what editors vary: white space, curly quotes and composed accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return " ".join(text.split())
