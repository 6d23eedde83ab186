# The first page's finding for each paper. {0}, {1}, ... stand for the bars' values.
# A bar names a row of scores.csv or, with `table`, of published.csv. Its axis runs from 0 to `top`.
Re-BART:
  sentence: >-
    Re-BART puts the shuffled sentences of scientific abstracts back in order with a tau of {0}, where 1 is the true order.
    BERSON, the best earlier model, published {1} for the same test set.
  axis: Kendall's tau on NeurIPS abstracts
  top: 1
  bars:
    - {label: Our Re-BART, task: sentence ordering, dataset: neurips-standard, system: marker head (paper), metric: tau}
    - {label: "BERSON, as published", table: sentence ordering, dataset: neurips, system: BERSON, metric: tau}
    - {label: A guess, task: sentence ordering, dataset: neurips-standard, system: random order, metric: tau}
shuffle test:
  sentence: >-
    GPT-2 tells a news article from its shuffle with an accuracy of {0}. When the article keeps its file's line breaks
    and the shuffle does not, as in the authors' code, its accuracy is {1}. The authors published {2}, but their file is private.
  axis: Accuracy on Wall Street Journal articles
  top: 1
  chance: 0.5
  bars:
    - {label: Both laid out alike, task: "shuffle test, layouts", system: "gpt2: spaces / spaces (ours)"}
    - {label: Laid out differently, task: "shuffle test, layouts", system: "gpt2: as in the file / line breaks"}
    - {label: As published, table: zero-shot, system: GPT2-base, dataset: news}
word ordering:
  sentence: >-
    A model that only counts sequences of five words orders a bag of words with a BLEU of {0}.
    A system that builds a parse tree gets {2}. Both learn from a fourteenth of the paper's text, so this is a fact about our set-up.
  axis: BLEU on Wall Street Journal sentences
  top: 30
  bars:
    - {label: 5-gram model, task: "syntax, WORDS", system: n-gram}
    - {label: LSTM, task: "syntax, WORDS", system: LSTM}
    - {label: Syntactic system, task: "syntax, WORDS", system: syntactic}
    - {label: A guess, task: "syntax, WORDS", system: random order}
coherence:
  sentence: >-
    A model that has learned only to tell news from its shuffles does that with an accuracy of {0}.
    It also picks the summary that experts found more coherent with an accuracy of {1}, and a story's right ending with {2}.
  axis: Accuracy on pairs of texts
  top: 1
  chance: 0.5
  bars:
    - {label: Shuffled news, task: "coherence, generalisation", dataset: wsj, system: full, metric: accuracy}
    - {label: Summaries (SummEval), task: "coherence, generalisation", dataset: summeval, system: full, metric: accuracy}
    - {label: Story endings (StoryCloze), task: "coherence, generalisation", dataset: storycloze, system: full, metric: accuracy}
