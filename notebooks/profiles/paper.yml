# The papers' own models and settings, for a GPU. Only tested with tiny models: see docs/profiles.md.
# A limit of null takes the whole split, and a corpus with fewer documents than a limit gives all that it has.
# The corpora are still the public ones; give a notebook your licensed Treebank with --set 40.corpus=PATH.
# Notebook 32 cannot take it, since it needs dependency trees.
"10":
  backbone: facebook/bart-large
  corpus: rocstories
  lengths: [2, 40]
  settings:
    marker: {markers: new, softmax: vocabulary, train_embeddings: true, dropout: null}
  recipes: &released  # one epoch, as in the authors' script for arXiv, a far larger corpus than ours
    marker: {epochs: 1, batch_size: 32, accumulation: 4, learning_rate: 5e-6, warmup: 0, evaluations: 10}
  packaged_model: ""
  second_corpus: neurips-standard
  second_recipes: *released
  n_dev: null
  n_test: null
  precision: float32
"11": {packaged_model: "", n_documents: 2000, precision: float32}
"12": {packaged_model: "", n_documents: 1000, precision: float32}
"13": {packaged_model: ""}
"14": {packaged_model: ""}
"15": {packaged_model: "", n_documents: 500}
"16":
  stored: false
  backbones: [facebook/bart-large, google-t5/t5-large]
  lengths: [2, 40]
  settings: {markers: new, softmax: vocabulary, train_embeddings: true, dropout: null}
  recipe: {epochs: 1, batch_size: 32, accumulation: 4, learning_rate: 5e-6, warmup: 0, evaluations: 10}
  recipe_changes: {google-t5/t5-large: {learning_rate: 1e-4}}  # our choice
  n_dev: null
  n_test: null
  precision: float32
  more_seeds: []
"17":
  stored: false
  backbone: facebook/bart-large
  lengths: [2, 40]
  settings: {train_embeddings: true, dropout: null}
  recipe: {epochs: 1, batch_size: 32, accumulation: 4, learning_rate: 5e-6, warmup: 0, evaluations: 10}
  n_dev: null
  n_test: null
  precision: float32
  more_seeds: []
"18":
  stored: false
  corpora: [neurips, aan, acl, rocstories, sind, movie-plots]  # add nsf and arxiv if you have downloaded them
  lengths: [2, 40]
  backbone: facebook/bart-large
  settings: {markers: new, softmax: vocabulary, train_embeddings: true, dropout: null}
  recipe: {epochs: 1, batch_size: 32, accumulation: 4, learning_rate: 5e-6, warmup: 0, evaluations: 10}
  start_model: ""
  small_backbone: ""
  departures: {}
  baselines:
    B-TSort: {encoder: google-bert/bert-base-uncased, segments: true}
    RankTxNet: {encoder: google-bert/bert-base-uncased}
    BERSON: {encoder: google-bert/bert-base-uncased}
    HAN: {encoder: google-bert/bert-base-uncased}
    FUDecoder: {encoder: google-bert/bert-base-uncased}
  baseline_recipes:  # our choice
    B-TSort: {steps: 5000, batch_size: 16, learning_rate: 2e-5, evaluations: 10}
    RankTxNet: {steps: 5000, batch_size: 16, learning_rate: 2e-5, evaluations: 10}
    BERSON: {steps: 5000, batch_size: 16, learning_rate: 2e-5, evaluations: 10}
    HAN: {steps: 20000, batch_size: 32, learning_rate: 1e-3, evaluations: 10}
    FUDecoder: {steps: 20000, batch_size: 32, learning_rate: 1e-3, evaluations: 10}
  n_dev: null
  n_test: null
  precision: float32
"19": {stored: false, sources: [], target_corpora: [], respelled: [], n_test: null, precision: float32}
"20":
  n_documents: 40
  stored: false
  table:
    causal_models: [openai-community/gpt2, openai-community/gpt2-medium, openai-community/gpt2-large]
    masked_models: [google-bert/bert-base-uncased, FacebookAI/roberta-base]
    corpora: [wsj, billsum, reddit-tifu]
    n_documents: 1000
    max_sentences: 20
    n_shuffles: 20
    blocks: {}
    shorter: []  # so the masked models score whole documents, exactly
    agreement: {}
    layout_corpus: wsj
  precision: float32
"21":
  n_documents: 40
  stored: false
  domains:
    model: openai-community/gpt2-medium
    corpora: [wsj, billsum, reddit-tifu]
    n_documents: 1000
    max_sentences: 20
    n_shuffles: 20
    n_block_shuffles: 20
  precision: float32
"22":
  stored: false
  more_seeds: []
  corpus: wsj
  texts: {more_corpora: [], tested_corpora: [], other_corpus: reddit-tifu, tagged_corpus: conll2000}
  lengths: [6, 20]
  n_test: 1000
  block_sizes: [1, 2, 3, 4, 5]
  encoder: FacebookAI/roberta-large
  settings: {pooling: cls, dropout: null, train_embeddings: true}
  recipe: &classifier {steps: 1000, batch_size: 8, learning_rate: 1e-5, evaluations: 10}  # our choice
  large:
    encoder: FacebookAI/roberta-large
    settings: {pooling: cls, dropout: null, train_embeddings: true, window: 20}
    recipe: *classifier
    n_dev: 150
    corpora: [wsj, billsum, reddit-tifu]
    n_documents: [1000, 1000, 1000]
    max_sentences: 20
  baselines:
    vector_model: sentence-transformers/all-MiniLM-L6-v2
    zero_shot_model: openai-community/gpt2-medium
    lexical_settings: {size: 300}
  precision: float32
"31":
  n_extra: null
  stored: false
  n_test: null
  grid_lstm: {size: 650, layers: 2, dropout: 0.5}
  more_seeds: []
  second_lstm: {size: 650, layers: 2, dropout: 0.5}
  lstm_recipes:  # the optimizer is ours
    extra: {epochs: 2, batch_size: 32, learning_rate: 2e-3, evaluations: 1}
    grid: {epochs: 30, batch_size: 32, learning_rate: 2e-3, evaluations: 30}
    second: {epochs: 30, batch_size: 32, learning_rate: 2e-3, evaluations: 30}
  n_lstm_test: {usual_beam: null, other_beams: null, second: null}
  precision: float32
"32":
  stored: false
  wide: {beam_size: 512, n_test: null}
  lstm: {size: 650, layers: 2, dropout: 0.5}
  extra_recipe: {epochs: 2, batch_size: 32, learning_rate: 2e-3, evaluations: 1}
  recipe: {epochs: 30, batch_size: 32, learning_rate: 2e-3, evaluations: 30}
  pretrained: {model: openai-community/gpt2, model_beam: 64, n_test: null}
  precision: float32
"33":  # Ou et al.'s rate, batch and dropout on every weight, without their other regularisers; the ten passes are our choice
  stored: false
  settings: {dropout: 0.3}
  changes:
    mix: {conll2000: 84360}
    stages: [{batch_size: 20, learning_rate: 1e-4, warmup: 0.2, evaluations: 10}]
    most_words: 100
    n_dev: 500
  n_sentences: {dev: null, test: null, other: 200}
  precision: float32
"40":
  stored: false
  encoder: xlnet/xlnet-base-cased
  lengths: [4, 20]
  sizes: {most_words: null, longest_test: 20, n_train: null, n_dev: 300, n_watched: 4}
  n_test: 1000
  settings: {pooling: cls, dropout: null, train_embeddings: true}
  recipe:  # the authors do not clip; the number of steps is our choice
    {steps: 20000, batch_size: 1, learning_rate: 5e-6, final_learning_rate: 1e-6, decay_steps: 10000, warmup: 0, clip: 1e9, evaluations: 20}
  recipe_changes: {full: {decay_steps: 50000}}
  compared_objective: {n_ranked: 50, mine_every: 200, queue_size: 1000, momentum: 0.9999999}
  more_seeds: []
  precision: float32
"41":
  stored: false
  limits: {summeval: 1000, n_others: 10000}
  encoder: xlnet/xlnet-base-cased
  lengths: [4, 20]
  sizes: {most_words: null, n_train: null, n_dev: 150}
  settings: {pooling: cls, dropout: null, train_embeddings: true}
  recipe:
    {steps: 20000, batch_size: 1, learning_rate: 5e-6, final_learning_rate: 1e-6, decay_steps: 10000, warmup: 0, clip: 1e9, evaluations: 20}
  baselines:
    {encoder: xlnet/xlnet-base-cased, language_model: distilbert/distilgpt2, more_corpora: [], n_train: 10000, n_dev: 400, more_seeds: []}
  baseline_recipe: &baseline {steps: 5000, batch_size: 16, learning_rate: 1e-3, evaluations: 1}  # our choice
  unc_recipe: *baseline
  precision: float32
"42":  # the talk's charts carry no numbers, so the levels are ours, around the paper's values
  stored: false
  lengths: [4, 20]
  training_text: {more_corpora: [], tested_corpora: [], most_words: null, max_sentence_tokens: 600, skipped: 0}
  base: {n_ranked: 50, mine_every: 200, queue_size: 1000, momentum: 0.9999999}
  sweeps: {n_ranked: [10, 50, 100], momentum: [0.999, 0.99999, 0.9999999], queue_size: [100, 1000, 10000]}
  seeds: [0, 1, 2, 3, 4]
  recipe:
    {steps: 20000, batch_size: 1, learning_rate: 5e-6, final_learning_rate: 1e-6, decay_steps: 50000, warmup: 0, clip: 1e9, evaluations: 20}
  split: dev
  pair_sets: []
  precision: float32
"50": {packaged_model: "", packaged_coherence_model: "", precision: float32}
