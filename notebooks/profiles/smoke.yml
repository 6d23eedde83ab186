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
"20":
  model: "tiny:gpt2"
  corpora: [sample]
  n_documents: 6
  masked_model: "tiny:roberta"
  stored: false
  table:
    causal_models: ["tiny:gpt2", "tiny:llama"]
    masked_models: ["tiny:bert"]
    corpora: [sample, sample-trees]
    n_documents: 6
    max_sentences: 6
    n_shuffles: 2
    n_excerpts: 3
    excerpt_words: 20
    layout_corpus: sample
    n_layouts: 6
  precision: float32
"21":
  model: "tiny:gpt2"
  corpus: sample
  n_documents: 8
  stored: false
  domains: {model: "tiny:gpt2", corpora: [sample-trees], n_documents: 12, max_sentences: 7}
  precision: float32
"22":
  stored: false
  encoder: "tiny:roberta"
  zero_shot_model: "tiny:gpt2"
  corpus: sample-trees
  other_corpus: sample-trees
  lengths: [4, 6]
  block_sizes: [1, 3]
  recipe: {steps: 4, batch_size: 4, evaluations: 2}
  precision: float32
"30": {corpus: sample-trees, sentence: "The farmer sold the boat ."}
"31":
  corpus: sample-trees
  extra_corpus: sample
  beams: [1, 4]
  lstm: {size: 16}
  recipe: &lstm_recipe {steps: 4, batch_size: 8, evaluations: 2}
  lstm_runs: [WORDS, WORDS+BNPs, "WORDS, extra text"]
  lstm_beams: [1, 4]
  n_lstm_test: 8
  second_corpus: sample
  second_recipe: *lstm_recipe
  precision: float32
