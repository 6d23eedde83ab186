# The four papers as the report introduces them, by the name that claims.csv gives each.
# `series` is the first digit of a paper's notebooks. Titles, authors and venues are those of CITATION.cff.
Re-BART:
  series: '1'
  topic: Sentence ordering
  question: Can a pretrained model put shuffled sentences back in order by writing out their numbers?
  title: Is Everything in Order? A Simple Way to Order Sentences
  authors: Somnath Basu Roy Chowdhury, Faeze Brahman, Snigdha Chaturvedi
  venue: EMNLP 2021
  url: https://arxiv.org/abs/2104.07064

shuffle test:
  series: '2'
  topic: The shuffle test
  question: Can a language model tell a text from its shuffle, without ever being trained to?
  title: Can Transformer Models Measure Coherence In Text? Re-Thinking the Shuffle Test
  authors: Philippe Laban, Luke Dai, Lucas Bandarkar, Marti A. Hearst
  venue: ACL 2021
  url: https://aclanthology.org/2021.acl-short.134/

word ordering:
  series: '3'
  topic: Word ordering
  question: Does it take syntax to put a bag of words back in order, or is a language model enough?
  title: Word Ordering Without Syntax
  authors: Allen Schmaltz, Alexander M. Rush, Stuart M. Shieber
  venue: EMNLP 2016
  url: https://arxiv.org/abs/1604.08633

coherence:
  series: '4'
  topic: Coherence models
  question: Does training against more and harder shuffles teach coherence that carries over to other tasks?
  title: Rethinking Self-Supervision Objectives for Generalizable Coherence Modeling
  authors: Prathyusha Jwalapuram, Shafiq Joty, Xiang Lin
  venue: ACL 2022
  url: https://arxiv.org/abs/2110.07198
