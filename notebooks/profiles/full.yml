# The papers' public corpora, at a size that two cores manage. These runs made figures/full/.
"00": {reuse: true}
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
"11": {packaged_model: "", n_documents: 500, stored: false, reuse: true}
"12": {packaged_model: "", n_documents: 500, reuse: true}
"13": {packaged_model: ""}
"14": {packaged_model: ""}
"15": {packaged_model: "", n_documents: 200, reuse: true}
# Where these give no sizes, they are the parameters below `stored` in each notebook.
"16": {stored: false, reuse: true}
"17": {stored: false, reuse: true}
"18": {stored: false, reuse: true}
"19": {stored: false, reuse: true}
"20": {n_documents: 40, stored: false, reuse: true}
"21": {n_documents: 40, stored: false, reuse: true}
"22": {stored: false, reuse: true}
"30": {reuse: true}
"31": {n_extra: null, n_test: null, stored: false, reuse: true}
"32": {stored: false, reuse: true}
"33": {stored: false}
"40":
  stored: false
  more_corpora: [conll2000-text]
  tested_corpora: [wsj]
  lengths: [5, 6]
  sizes: {most_words: 120, longest_test: 5, n_train: 500, n_dev: 150, n_watched: 40}
  n_test: 300
  recipe: {steps: 125, batch_size: 4, learning_rate: 4e-4, evaluations: 2}
  reuse: true
"41": {n_live: 12, stored: false, reuse: true}
"42": {stored: false, reuse: true}
"50": {n_documents: 30, recipe: {steps: 16, batch_size: 4, evaluations: 2}, reuse: true}
"60": {stored: false}
"61": {stored: false}
