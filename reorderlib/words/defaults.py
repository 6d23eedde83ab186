"""The beam sizes that the `words` command searches with."""

#: For each kind of model. A bag model sees the words to come, and an n-gram model costs next to nothing.
BEAM_SIZES = {"causal": 16, "ARPA": 512, "bag": 5}
