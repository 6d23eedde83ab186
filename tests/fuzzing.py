"""For tests of our parsers on random input."""

import re

from hypothesis import settings
from hypothesis import strategies as st

many = settings(max_examples=300)


def joined(pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


def result_of(parse, *arguments):
    """What the parser gives, or None if it refuses in one line that names the file."""
    try:
        return parse(*arguments)
    except ValueError as error:
        assert re.fullmatch(r".*input.*", str(error))
        return None
