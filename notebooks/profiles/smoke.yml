# For tests: tiny untrained models on the packaged model-written texts, with no network.
"00": {ordering_model: "tiny:bart", model: "tiny:gpt2", n_documents: 6}
"01": {corpus: sample}
"10":
  backbone: "tiny:bart"
  corpus: sample
  settings: {pointer: {decoder_layers: 1, frozen_layers: 1}, marker: {adapter_rank: 2}}
  packaged_model: ""
  recipes: &recipes
    pointer: {steps: 4, batch_size: 4, evaluations: 2}
    marker: {steps: 4, batch_size: 4, evaluations: 2}
  second_corpus: sample-trees
  second_recipes: *recipes
  second_models: {warm_start: true}
  lengths: [3, 8]
  precision: float32
"11":
  packaged_model: ""
  corpus: sample
  heads: [pointer, marker]
  orderer: &own "reorderlib.sentences:input_order"
  n_sentences: 4
  n_documents: 4
  precision: float32
  stored: false
  voting_corpora: [sample]
  voting_models: ["tiny:bart"]
  voting: {votes: 2, n_dev: 2, n_test: 3}
"12": {packaged_model: "", corpus: sample, heads: [pointer, marker], orderer: *own, longest: 5, n_documents: 4, fewest_documents: 1, precision: float32}
"13": {packaged_model: "", corpus: sample, heads: [pointer, marker], orderer: *own}
"14": {packaged_model: "", corpus: sample, heads: [pointer, marker], orderer: *own, fewest_documents: 1}
"15": {packaged_model: "", corpus: sample, heads: [pointer, marker], n_documents: 3}
"16":
  stored: false
  backbones: ["tiny:bart", "tiny:t5"]
  corpus: sample
  lengths: [3, 3]
  settings: {adapter_rank: 2}
  recipe: &brief {steps: 2, batch_size: 4, evaluations: 1}
  n_dev: 2
  n_test: 6
  precision: float32
  more_seeds: []
"17":
  stored: false
  backbone: "tiny:bart"
  corpus: sample
  lengths: [3, 3]
  settings: {adapter_rank: 2}
  recipe: *brief
  n_dev: 2
  precision: float32
  more_seeds: []
"18":
  stored: false
  corpora: [sample, sample-trees]
  lengths: [2, 4]
  backbone: "tiny:bart"
  settings: {head: pointer, max_sentence_tokens: 12}
  recipe: *brief
  start_model: ""
  small_backbone: "tiny:bart"
  departures: {sample: {small_steps: 2}}
  baselines:
    HAN: &on_sample {encoder: "tiny:bert", corpora: [sample]}
    FUDecoder: *on_sample
    RankTxNet: *on_sample
    B-TSort: *on_sample
    BERSON: *on_sample
  baseline_recipes: {HAN: *brief, FUDecoder: *brief, RankTxNet: *brief, B-TSort: *brief, BERSON: *brief}
  n_dev: 2
  n_test: 6
  precision: float32
"19": {stored: false, sources: [], target_corpora: [], respelled: [sample], precision: float32}
"20":
  model: "tiny:gpt2"
  corpora: [sample]
  n_documents: 6
  masked_model: "tiny:roberta"
  large_model: "tiny:llama"
  stored: false
  table:
    causal_models: ["tiny:gpt2"]
    masked_models: ["tiny:bert"]
    corpora: [sample, sample-trees]
    n_documents: 6
    max_sentences: 6
    n_shuffles: 2
    blocks: {"tiny:gpt2": [2, 3]}
    shorter: [3, 4]
    agreement: {sample: [3, 4]}
    layout_corpus: sample
  precision: float32
"21":
  model: "tiny:gpt2"
  corpus: sample
  n_documents: 8
  stored: false
  domains: {model: "tiny:gpt2", corpora: [sample-trees], n_documents: 12, max_sentences: 7, n_shuffles: 1, n_block_shuffles: 1}
  precision: float32
"22":
  stored: false
  grid_corpus: ""
  ordered_grid_corpus: ""
  more_seeds: []
  corpus: sample-trees
  texts: {more_corpora: [], tested_corpora: [], other_corpus: sample, tagged_corpus: sample-trees}
  lengths: [3, 4]
  block_sizes: [1, 2]
  encoder: "tiny:roberta"
  recipe: {steps: 4, batch_size: 4, evaluations: 2}
  large:
    encoder: "tiny:bert"
    settings: {adapter_rank: 2, window: 4}
    recipe: *brief
    n_dev: 4
    corpora: [sample-trees, sample]
    n_documents: [4, 4]
    max_sentences: 6
  baselines: {vector_model: "tiny:bert", zero_shot_model: "tiny:gpt2", lexical_settings: {size: 8, filters: 4}}
  baseline_recipes: {neural grid: *brief, lexical grid: *brief, UNC: *brief}
  precision: float32
"30": {corpus: sample-trees, sentence: "The farmer sold the boat ."}
"31":
  corpus: sample-trees
  extra_corpus: sample
  n_test: 16
  beams: [1, 4]
  usual_beam: 4
  recipe: *brief
  precision: float32
  stored: false
  grid_lstm: {size: 16}
  more_seeds: []
  second_corpus: sample
  second_lstm: {size: 16}
  lstm_recipes: {extra: *brief, grid: *brief, second: *brief}
  n_lstm_test: {usual_beam: null, other_beams: 8, second: 16}
"32":
  stored: false
  corpus: sample-trees
  extra_corpus: sample
  folds: {count: 2, n_dev: 6}
  n_test: 12
  beam_size: 4
  wide: {beam_size: 8, n_test: 8}
  epochs: 1
  lstm: {size: 16}
  recipe: *brief
  extra_recipe: *brief
  shares: [0.5]
  pretrained: {model: "tiny:gpt2", model_beam: 2, n_test: 4}
  precision: float32
"33":
  packaged_model: ""
  stored: false
  backbone: "tiny:bart"
  settings: {adapter_rank: 2}
  changes:
    mix: {sample-trees: 4, sample: 4}
    stages: [{batch_size: 4, evaluations: 1}, {batch_size: 4, evaluations: 1}]
    n_dev: 2
  model: "tiny:gpt2"
  corpus: sample-trees
  other_corpora: [sample]
  lengths: [3, 8]
  n_sentences: {dev: 3, test: 4, other: 2}
  beam_size: 2
  precision: float32
"40":
  encoder: "tiny:bert"
  corpus: sample
  recipe: {steps: 4, batch_size: 2, evaluations: 2}
  precision: float32
  stored: false
  compared_objective: {n_negatives: 2, n_ranked: 3, mine_every: 1, queue_size: 8, momentum: 0.9}
  more_seeds: [1]
"41":
  stored: false
  packaged_model: ""
  live_sets: [sample-pairs]
  permuted_corpus: sample-trees
  pair_sets: [sample-pairs]
  limits: {n_others: 6}
  causal_models: ["tiny:gpt2", "tiny:llama"]
  corpora: [sample, sample-trees]
  encoder: "tiny:bert"
  lengths: [4, 6]
  recipe: *brief
  baselines: {encoder: "tiny:bert", language_model: "tiny:gpt2", more_corpora: [], n_train: null, n_dev: 400, more_seeds: [1]}
  baseline_recipe: *brief
  unc_recipe: *brief
  precision: float32
"42":
  stored: false
  corpus: sample
  lengths: [4, 6]
  training_text: {more_corpora: [], tested_corpora: [], most_words: null, max_sentence_tokens: null, skipped: 0}
  sweeps: {n_ranked: [2, 6], momentum: [0.9, 0.99], queue_size: [4, 32]}
  seeds: [0, 1]
  recipe: *brief
  split: dev
  pair_sets: []
  precision: float32
"50": {packaged_model: "", packaged_coherence_model: "", out_of_order: "We left. It rained.", language_model: "tiny:gpt2", n_documents: 4, recipe: *brief, precision: float32}
"60":
  stored: false
  changes:
    orderers:
      first: &orderer
        backbone: "tiny:bart"
        settings: {adapter_rank: 2}
        stages: [&first {mix: one, total: 4, batch_size: 4, evaluations: 1}]
        kinds: [toys]
        split: dev
      second: {<<: *orderer, stages: [*first, {<<: *first, mix: both}], split: test}
    mixes:
      one: {shares: {sample: 1.0}, lengths: [2, 40], whole: 1.0, unlike_corpora: []}
      both: {shares: {sample: 0.5, sample-trees: 0.5}, lengths: [2, 4], whole: 0.5, unlike_corpora: [sample]}
    reserved: {sample: 2}
    n_dev: 4
    kinds: {toys: {corpora: [sample], lengths: [3, 6]}}
  corpora: [sample]
  precision: float32
"61":
  stored: false
  changes:
    scorers:
      scorer:
        backbone: "tiny:bert"
        settings: {adapter_rank: 2, window: 3}
        summary: It is a toy.
        stages: [&stage {mix: broad, total: 4, batch_size: 4, evaluations: 1}, {<<: *stage, mix: shuffles}]
    mixes:
      broad: &mix
        shares: {sample: 1.0}
        faults: {permuted: 0.2, opening kept: 0.15, swapped: 0.2, repeated: 0.1, intruded: 0.1, lookalike: 0.25}
        lengths: [3, 6]
        most_words: 110
        n_negatives: 2
      shuffles: {<<: *mix, faults: {permuted: 1.0}}
    n_dev: 2
    tests: {test: {sample-pairs: 6}}
  corpora: [sample]
  pair_sets: [sample-pairs]
  tested_corpus: sample-trees
  n_passages: {test: 3}
  n_long: {test: 3}
  prefixes: [1, 2, 3, 4]
  precision: float32
