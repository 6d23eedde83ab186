"""The one exception of our own."""


class Unavailable(RuntimeError):
    """A corpus, model or earlier result is missing. The message says how to get it."""
