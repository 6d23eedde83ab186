# For tests: tiny untrained models on the packaged model-written texts, with no network.
"00": {model: "tiny:gpt2", n_documents: 6}
"01": {corpus: sample}
"10":
  backbone: "tiny:bart"
  corpus: sample
  spread: false
  settings: {pointer: {decoder_layers: 1, frozen_layers: 1}, marker: {}}
  recipes: &recipes
    pointer: {steps: 4, batch_size: 4, evaluations: 2}
    marker: {steps: 4, batch_size: 4, evaluations: 2}
  second_corpus: sample-trees
  second_recipes: *recipes
  warm_started: [marker]
  precision: float32
"11": {heads: [pointer, marker], n_sentences: 4, n_documents: 4, precision: float32}
"12": {heads: [pointer, marker], longest: 5, n_documents: 4, fewest_documents: 1, precision: float32}
"13": {heads: [pointer, marker]}
"14": {heads: [pointer, marker], fewest_documents: 1}
"15": {n_documents: 3}
