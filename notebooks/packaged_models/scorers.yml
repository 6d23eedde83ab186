# The plan of notebook 61. To train a model for longer, add a line to its `stages`.
# Changing a stage that a model has had, or that stage's mix, trains the model again from there.

scorers:
  # A stage names a mix and a `total` of passages. Its other entries are fields of training.Recipe.
  scorer:
    backbone: albert/albert-base-v2
    settings: {adapter_rank: 16, window: 6}  # arguments of CoherenceModel
    summary: That encoder was pretrained to tell swapped segments of text apart, which gives it a head start.
    stages:
      - {mix: broad, total: 1200, batch_size: 4, learning_rate: 5e-4, final_learning_rate: 3e-4, evaluations: 3}
      - {mix: shuffles, total: 1600, batch_size: 4, learning_rate: 3e-4, final_learning_rate: 1.5e-4, evaluations: 1}
      - {mix: shuffles, total: 1600, batch_size: 4, learning_rate: 1.5e-4, evaluations: 1}

mixes:
  broad:
    shares: {abc: 0.22, conll2000-text: 0.12, wikipedia: 0.2, rocstories: 0.2, movie-plots: 0.1, arxiv: 0.06,
             brown-fiction: 0.05, reddit-tifu: 0.05}
    faults: {permuted: 0.2, opening kept: 0.15, swapped: 0.2, repeated: 0.1, intruded: 0.1, lookalike: 0.25}
    lengths: [3, 6]  # the fewest and most sentences in a passage
    most_words: 110
    n_negatives: 2
  shuffles:  # after `broad`, the scorer is weakest on shuffles, news and story endings
    shares: {abc: 0.18, conll2000-text: 0.3, wikipedia: 0.14, rocstories: 0.28, movie-plots: 0.04, arxiv: 0.02,
             brown-fiction: 0.02, reddit-tifu: 0.02}
    faults: {permuted: 0.4, opening kept: 0.2, swapped: 0.2, repeated: 0.04, lookalike: 0.16}
    lengths: [4, 6]
    most_words: 130
    n_negatives: 2

tested_mix: broad  # its held-out passages give the learning curve, and the tests of faults and of length
n_dev: 120  # passages for the learning curve

tests:  # for each split: a test set, and the most sources to take of it (null takes all)
  dev: {permuted wsj: null, summeval: null, insted-wiki: null, storycloze: null}
  test: {permuted wsj: null, permuted wsj openings: null, summeval: null, lmvlm: 300, insted-wiki: 600, storycloze: null}
