# The plan of notebook 60. To train a model for longer, add a line to its `stages`.
# Changing a stage that a model has had, or that stage's mix, trains the model again from there.

orderers:
  # A stage names a mix and a `total` of documents. Its other entries are fields of training.Recipe.
  # `split` is where the model is scored: "dev" while it has stages to come, which leaves the test split alone.
  rebart-rocstories:
    backbone: facebook/bart-large-mnli
    settings: {frozen_layers: 4, adapter_rank: 8}
    stages:
      - {mix: stories, total: 4000, batch_size: 8, learning_rate: 4e-4, evaluations: 5}
    kinds: [stories, news openings]
    split: test
  rebart-base:
    backbone: facebook/bart-base
    settings: {adapter_rank: 16}
    stages:
      - {mix: stories, total: 4000, batch_size: 8, learning_rate: 6e-4, evaluations: 2}
      - {mix: general, total: 4800, batch_size: 8, learning_rate: 5e-4, evaluations: 3}
    kinds: [stories, news openings, Wikipedia leads, long abstracts, forum posts]
    split: test
  rebart:
    backbone: facebook/bart-large-mnli
    settings: {frozen_layers: 4, adapter_rank: 8}
    stages:
      - {mix: stories, total: 4000, batch_size: 8, learning_rate: 4e-4, evaluations: 5}
      - {mix: general, total: 1000, batch_size: 4, learning_rate: 3e-4, accumulation: 2, evaluations: 1}
      - {mix: general, total: 1200, batch_size: 4, learning_rate: 2e-4, accumulation: 2, evaluations: 1}
    kinds: [stories, news openings, Wikipedia leads, long abstracts, forum posts]
    split: test
  rebart-neurips:
    backbone: facebook/bart-large-mnli
    settings: {frozen_layers: 4, adapter_rank: 8}
    stages:  # the rate falls from 4e-4 to 0 over three epochs, of 2,426 abstracts each
      - {mix: stories, total: 4000, batch_size: 8, learning_rate: 4e-4, evaluations: 5}
      - {<<: &abstracts {mix: abstracts, batch_size: 8, accumulation: 2, evaluations: 1},
         total: 1200, learning_rate: 4e-4, final_learning_rate: 3.3e-4}
      - {<<: *abstracts, total: 1224, learning_rate: 3.3e-4, final_learning_rate: 2.7e-4}
      - {<<: *abstracts, total: 1216, learning_rate: 2.7e-4, final_learning_rate: 2e-4}
      - {<<: *abstracts, total: 1216, learning_rate: 2e-4, final_learning_rate: 1.3e-4}
      - {<<: *abstracts, total: 1216, learning_rate: 1.3e-4, final_learning_rate: 7e-5}
      - {<<: *abstracts, total: 1216, learning_rate: 7e-5}
    kinds: [NeurIPS abstracts, stories]
    split: test

mixes:
  # lengths:         the fewest and most sentences in a passage
  # whole:           how often a passage is as long as it can be, and how often it has the opening
  # unlike_corpora:  no training document shares a sentence with what these hold out
  stories: {shares: {rocstories: 1.0}, lengths: [2, 40], whole: 1.0, unlike_corpora: []}
  abstracts: {shares: {neurips: 1.0}, lengths: [2, 40], whole: 1.0, unlike_corpora: [neurips-standard]}
  general:
    shares: {rocstories: 0.14, abc: 0.25, wikipedia: 0.16, arxiv-with-acl: 0.1, nsf: 0.1, acl: 0.05,
             movie-plots: 0.13, brown-fiction: 0.07}
    lengths: [2, 20]
    whole: 0.6
    unlike_corpora: [rocstories, sind, abc, wikipedia, arxiv-with-acl, nsf, acl, aan, neurips, neurips-standard,
                     movie-plots, brown]

# These corpora have small test splits, so this many of their first training documents are held out too.
reserved: {wikipedia: 300, nsf: 400, reddit-tifu: 200}
n_dev: 200  # documents for the learning curves

kinds:  # of text to score on. A longer text is cut to its opening or, with `uncut`, left out.
  stories: {corpora: [rocstories], lengths: [5, 5]}
  news openings: {corpora: [abc], lengths: [3, 8]}
  Wikipedia leads: {corpora: [wikipedia], lengths: [4, 7], uncut: true}
  long abstracts: {corpora: [nsf, arxiv-with-acl, neurips], lengths: [12, 20]}
  forum posts: {corpora: [reddit-tifu], lengths: [4, 8]}
  NeurIPS abstracts: {corpora: [neurips-standard], lengths: [2, 40]}
