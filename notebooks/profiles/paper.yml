# The papers' own models and settings, for a GPU. Not yet run: see docs/profiles.md.
# The corpora are still the public ones; name your licensed copy with --set corpus=PATH.
"10":
  backbone: facebook/bart-large
  corpus: rocstories
  lengths: [2, 40]
  spread: false
  settings:
    marker: {markers: new, softmax: vocabulary, train_embeddings: true, dropout: null}
  recipes: &released  # the number of steps is our choice
    marker: {steps: 3000, batch_size: 32, accumulation: 4, learning_rate: 5e-6, warmup: 0, evaluations: 10}
  second_corpus: neurips
  second_recipes: *released
  n_dev: null
  n_test: null
  beam_size: 1
  precision: float32
"11": {heads: [marker], n_documents: 2000, precision: float32}
"12": {heads: [marker], n_documents: 1000, precision: float32}
"13": {heads: [marker]}
"14": {heads: [marker]}
"15": {n_documents: 500}
"20":
  stored: false
  table:
    causal_models: [openai-community/gpt2, openai-community/gpt2-medium, openai-community/gpt2-large]
    masked_models: [google-bert/bert-base-uncased, FacebookAI/roberta-base]
    masked_on_documents: true
    corpora: [wsj, billsum, reddit-tifu]
    n_documents: 1000
    max_sentences: 20
    n_shuffles: 20
    n_excerpts: 1000
    excerpt_words: 45
    layout_corpus: wsj
    n_layouts: 1000
  precision: float32
"21":
  stored: false
  domains:
    model: openai-community/gpt2-medium
    corpora: [wsj, billsum, reddit-tifu]
    n_documents: 1000
    max_sentences: 20
    n_shuffles: 20
  precision: float32
"22":
  stored: false
  encoder: FacebookAI/roberta-large
  zero_shot_model: openai-community/gpt2-medium
  other_corpus: brown-fiction
  lengths: [6, 20]
  block_sizes: [1, 2, 3, 4, 5]
  n_test: 1000
  settings: {pooling: cls, dropout: null, train_embeddings: true}
  recipe: {steps: 1000, batch_size: 8, learning_rate: 1e-5, evaluations: 10}  # our choice
  precision: float32
"31":
  n_test: 2012
  lstm: {size: 650, layers: 2, dropout: 0.5}
  recipe: {steps: 7920, batch_size: 32, learning_rate: 2e-3, evaluations: 30}  # 30 epochs; the optimizer is ours
  lstm_runs: [WORDS, WORDS+BNPs, "WORDS, extra text"]
  lstm_beams: [1, 10, 64, 128, 256, 512]
  n_lstm_test: 2012
  second_corpus: ptb
  second_recipe: {steps: 39450, batch_size: 32, learning_rate: 2e-3, evaluations: 30}
  precision: float32
