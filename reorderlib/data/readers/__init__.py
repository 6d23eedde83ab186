"""The readers of users' own files. docs/files.md says what they accept.

Start at `files.py`. It has `decoding.py` turn bytes into lines, and hands those to the reader of their format:
tables go to `delimited.py` and JSON to `json_files.py`, which both find the text with `fields.py`.
Running text goes to `layouts.py`, which uses `blocks.py`, `markdown.py` and `splitting.py`.
`drafts.py` writes running text back in another order.
"""

from reorderlib.data.readers.fields import Entry
from reorderlib.data.readers.files import entries, read_stream, sniff, stream_entries
from reorderlib.data.readers.layouts import Options

__all__ = ["Entry", "Options", "entries", "read_stream", "sniff", "stream_entries"]
