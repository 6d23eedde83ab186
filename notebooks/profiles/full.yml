# The papers' public corpora, at a size that two cores manage. These runs made figures/full/.
"10":
  corpus: rocstories
  lengths: [2, 40]
  spread: false
  settings:
    pointer: {decoder_layers: 2, frozen_layers: 2, max_sentence_tokens: 32}
    marker: {max_sentence_tokens: 32}
  recipes:
    pointer: {steps: 512, batch_size: 16, learning_rate: 1e-4, evaluations: 4}
    marker: {steps: 576, batch_size: 16, learning_rate: 1e-4, evaluations: 4}
  second_corpus: neurips
  second_recipes:
    pointer: {steps: 352, batch_size: 8, learning_rate: 1e-4, evaluations: 2}
    marker: {steps: 16, batch_size: 8, learning_rate: 5e-5, evaluations: 1}
  warm_started: [pointer, marker]
  n_dev: 120
  n_test: 500
  beam_size: 4
"11": {heads: [pointer, marker], n_documents: 70}
"12": {heads: [pointer, marker], n_documents: 30}
"13": {heads: [pointer, marker]}
"14": {heads: [pointer, marker]}
"15": {n_documents: 40}
# The sizes of these runs are the parameters below `stored` in each notebook.
"16": {stored: false}
"17": {stored: false}
"18": {stored: false}
"19": {stored: false}
"20": {stored: false}
"21": {stored: false}
"22": {stored: false}
"31": {stored: false}
"32": {stored: false}
"40": {stored: false}
"41": {stored: false}
"42": {stored: false}
"60": {stored: false}
