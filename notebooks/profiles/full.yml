# The papers' public corpora, at a size that two cores manage. These runs made figures/full/.
"10":
  corpus: rocstories
  lengths: [2, 40]
  spread: false
  settings:
    pointer: {decoder_layers: 2, frozen_layers: 2, max_sentence_tokens: 40}
    marker: {max_sentence_tokens: 40}
  recipes:
    pointer: {steps: 880, batch_size: 16, learning_rate: 1e-4, evaluations: 6}
    marker: {steps: 640, batch_size: 16, learning_rate: 1e-4, evaluations: 6}
  second_corpus: neurips
  second_recipes:
    pointer: {steps: 600, batch_size: 8, learning_rate: 1e-4, evaluations: 4}
    marker: {steps: 200, batch_size: 8, learning_rate: 1e-4, evaluations: 2}
  warm_started: [marker]
  n_dev: 200
  n_test: 1000
  beam_size: 8
"11": {heads: [pointer, marker], n_documents: 200}
"12": {heads: [pointer, marker], n_documents: 50}
"13": {heads: [pointer, marker]}
"14": {heads: [pointer, marker]}
"15": {n_documents: 60}
"20":
  stored: false
  table:
    causal_models: [openai-community/gpt2, distilbert/distilgpt2, HuggingFaceTB/SmolLM2-135M]
    masked_models: [google-bert/bert-base-uncased, FacebookAI/roberta-base]
    corpora: [wsj, billsum, reddit-tifu]
    n_documents: 60
    max_sentences: 10
    n_shuffles: 1
    n_excerpts: 20
    excerpt_words: 45
    layout_corpus: wsj
    n_layouts: 60
"21":
  stored: false
  domains: {model: openai-community/gpt2, corpora: [wsj, billsum, reddit-tifu], n_documents: 70, max_sentences: 10}
"22":
  stored: false
  encoder: distilbert/distilroberta-base
  zero_shot_model: openai-community/gpt2
  other_corpus: brown-fiction
"31":
  n_test: 2012
  lstm: {size: 256, dropout: 0.3}
  recipe: {steps: 3000, batch_size: 32, learning_rate: 5e-3, evaluations: 6}
  lstm_runs: [WORDS, WORDS+BNPs, "WORDS, extra text"]
  lstm_beams: [1, 10, 64, 128, 256, 512]
  n_lstm_test: 100
  second_corpus: ptb
  second_recipe: {steps: 8000, batch_size: 32, learning_rate: 5e-3, evaluations: 6}
