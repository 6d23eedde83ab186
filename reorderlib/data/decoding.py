"""From a user's bytes to text."""

import gzip
import io
import logging
import math
import re
import unicodedata
import zlib
from typing import BinaryIO

import charset_normalizer

log = logging.getLogger(__name__)
MAX_BYTES = 2**30  # per file, after unpacking
#: How files begin that no encoding makes text, and what to do about them.
_NOT_TEXT = {
    rb"PK\x03\x04|%PDF|\xd0\xcf\x11\xe0": "an archive, a PDF or an Office file; save it as plain text, CSV or JSON",
    rb"\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed, and not with gzip; unpack it first",
    rb"PAR1\x15|ARROW1\0": 'a Parquet or Arrow table; have pandas write it with to_json(orient="records")',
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


def _encoding(content: bytes, name: str) -> str:
    unmarked = ["utf_16_le", "utf_16_be"] if b"\0" in content else ["cp1252"]
    allowed = ["utf_8", "utf_16", "utf_32", *unmarked]
    matches = charset_normalizer.from_bytes(content, cp_isolation=allowed, threshold=math.inf)
    # Nearly any bytes are valid cp1252, so it comes last, and must look like language.
    if unicode := [match.encoding for match in matches if match.encoding != "cp1252"]:
        return unicode[0]
    if any(match.chaos < 1 for match in matches):
        log.warning(f"{name} is not UTF-8, and is read as cp1252 (Windows). If that is wrong, set `encoding`.")
        return "cp1252"
    return "utf-8"  # whose error names the line


def read_text(stream: BinaryIO, name: str, encoding: str | None = None) -> str:
    """A file's text with Unix line ends, unpacked if it is gzipped."""
    content = _read_limited(stream, name)
    try:
        if content.startswith(b"\x1f\x8b"):
            content = _read_limited(gzip.GzipFile(fileobj=io.BytesIO(content)), name)
        for signature, kind in _NOT_TEXT.items():
            if re.match(signature, content):
                raise ValueError(f"{name} is {kind}")
        encoding = encoding or _encoding(content, name)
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
    text = text.replace("\ufeff", "").removesuffix("\x1a")  # files that were joined have several byte order marks
    return re.sub(r"\r\r\n|\r\n?", "\n", text)


def tidy(text: str) -> str:
    """One spelling for what editors vary: white space, curly quotes and composed accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAIN))
    return " ".join(text.split())
