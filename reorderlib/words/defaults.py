"""The beam sizes that the `words` command searches with, and their limit."""

#: For each kind of model. A bag model sees the words to come, and an n-gram model costs next to nothing.
BEAM_SIZES = {"causal": 16, "ARPA": 512, "bag": 5}
MAX_BEAM = 100_000


def check_beam_size(beam_size: int) -> None:
    """Refuse a beam that no bag could have."""
    if not 1 <= beam_size <= MAX_BEAM:
        raise ValueError(f"beam_size must be between 1 and {MAX_BEAM}, not {beam_size}")
