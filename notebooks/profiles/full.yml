# The papers' public corpora, at a size that two cores manage. These runs made figures/full/.
"10":
  corpus: rocstories
  lengths: [2, 40]
  backbone: facebook/bart-large-mnli
  packaged_model: packaged:rebart-rocstories  # notebook 60 trains it
  settings:
    marker: &large {frozen_layers: 4, adapter_rank: 8}
    pointer: *large
  recipes:  # a fifth of the marker head's documents
    pointer: {steps: 100, batch_size: 8, learning_rate: 4e-4, evaluations: 4}
  second_corpus: neurips-standard
  second_recipes:  # a ninth of the marker head's documents
    pointer: {steps: 100, batch_size: 8, learning_rate: 4e-4, evaluations: 4}
  second_models: {packaged_model: "packaged:rebart-neurips", warm_start: true}  # as that model had
  n_dev: 200
  n_test: 2000
  reuse: true
# Notebooks 11 to 15 analyse the models of notebook 10.
"11": {packaged_model: "", n_documents: 500, reuse: true}
"12": {packaged_model: "", n_documents: 500, reuse: true}
"13": {packaged_model: ""}
"14": {packaged_model: ""}
"15": {packaged_model: "", n_documents: 200, reuse: true}
# Where these give no sizes, they are the parameters below `stored` in each notebook.
"16":
  <<: &on_stories {stored: false, settings: {adapter_rank: 16}, n_dev: 500, n_test: 1000, more_seeds: [1], reuse: true}
  learning_rates: [6e-4, 1e-3]
  recipe: {steps: 2000, batch_size: 8, evaluations: 6}
  backbone_recipes: {google-t5/t5-small: {steps: 3000}}
"17":
  <<: *on_stories
  recipe: {steps: 2000, batch_size: 8, learning_rate: 6e-4, evaluations: 6}
"18":
  stored: false
  backbone: facebook/bart-large-mnli
  corpora: [neurips-standard, aan, acl, rocstories, sind, movie-plots]
  settings: {frozen_layers: 4, adapter_rank: 8, max_sentence_tokens: 64}
  recipe: {steps: 100, batch_size: 8, accumulation: 4, learning_rate: 4e-4, evaluations: 3}
  corpus_recipes:
    aan: {steps: 180}
    sind: {steps: 300, accumulation: 1}
    movie-plots: {steps: 240}
  start_model: packaged:rebart-rocstories
  cold_corpora: [movie-plots]
  packaged_models: {rocstories: "packaged:rebart-rocstories", neurips-standard: "packaged:rebart-neurips"}
  n_dev: 100
  n_test: 402  # all of neurips-standard
  short_of_tests: [movie-plots]
  pair_encoder: albert/albert-base-v2
  baselines_on: [rocstories, neurips-standard]
  pairs_on: [rocstories]
  han_on: []
  baseline_recipes:
    HAN: &until_flat {steps: 12000, batch_size: 16, learning_rate: 2e-3, warmup: 0.01, evaluations: 40, patience: 4}
    FUDecoder: *until_flat
    RankTxNet: {steps: 3000, batch_size: 16, learning_rate: 1e-4, warmup: 0.02, evaluations: 20, patience: 4}
    B-TSort: {steps: 600, batch_size: 16, learning_rate: 4e-4, evaluations: 6}
    BERSON: {steps: 500, batch_size: 8, learning_rate: 2e-4, evaluations: 6}
  baseline_settings: {B-TSort: {adapter_rank: 16, segments: true}, BERSON: {adapter_rank: 16}}
  small_backbone: facebook/bart-base
  small_recipe: {steps: 2000, batch_size: 8, learning_rate: 6e-4, evaluations: 6}
  small_corpus_recipes: {neurips-standard: {steps: 1000}}  # about as many abstracts as the large model saw
  reuse: true
"19": {stored: false, sources: [movie-plots, rocstories, neurips-standard], respelled: [acl], n_test: 200, reuse: true}
"20": {stored: false, reuse: true}
"21": {stored: false, shared_pass: true}
"22":
  stored: false
  grid_corpus: wsj-grids
  ordered_grid_corpus: wsj-grids-with-order
  corpus: conll2000-text
  more_corpora: [abc]
  tested_corpora: [wsj]
  more_seeds: [1, 2]
  reuse: true
"31": {stored: false, n_test: null, more_seeds: [1], reuse: true}
"32": {stored: false, reuse: true}
"33": {stored: false}
"40":
  stored: false
  more_corpora: [conll2000-text]
  tested_corpora: [wsj]
  lengths: [5, 6]
  most_words: 120
  n_train: 500
  longest_test: 5
  recipe: {steps: 125, batch_size: 4, learning_rate: 4e-4, evaluations: 2}
  n_dev: 150
  n_watched: 40
  n_test: 300
  more_seeds: [1, 2]
  layer_only_rate: 2e-3
  reuse: true
"41":
  stored: false
  n_pairs: 600
  limits: {summeval: null, storycloze: null, lmvlm: 300, intruded news: 100, probes: 25}
  most_words: 120
  baseline_encoder: sentence-transformers/all-MiniLM-L6-v2
  baseline_corpora: [conll2000-text]
  more_seeds: [1, 2]
  reuse: true
"42":
  stored: false
  more_corpora: [conll2000-text]
  tested_corpora: [wsj]
  most_words: 120
  n_seen: 500
  split: test
  pair_sets: [storycloze]
  reuse: true
"60": {stored: false}
"61": {stored: false}
