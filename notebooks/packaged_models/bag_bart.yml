# The plan of notebook 33. To train the model for longer, add a line to `stages`.
# Changing a stage that the model has had, or that stage's mix, trains the model again from there.

mix: {conll2000: 3600, abc: 400, rocstories: 400, wikipedia: 400}  # sentences in a stage
stages:  # fields of training.Recipe, and a `mix` if the stage has its own
  - {batch_size: 16, learning_rate: 1e-3, final_learning_rate: 6e-4, evaluations: 2}
  - {batch_size: 16, learning_rate: 6e-4, final_learning_rate: 3e-4, evaluations: 1}
  - {batch_size: 16, learning_rate: 7e-4, final_learning_rate: 6e-4, evaluations: 1}
  - {batch_size: 16, learning_rate: 6e-4, final_learning_rate: 4e-4, evaluations: 1}
  - {batch_size: 16, learning_rate: 4e-4, final_learning_rate: 2e-4, evaluations: 1}
  - {batch_size: 16, learning_rate: 3e-4, final_learning_rate: 0.0, evaluations: 1,
     mix: {wsj: 3150, conll2000: 450, abc: 400, rocstories: 400, wikipedia: 400}}
most_words: 60  # in a training sentence
n_dev: 60  # sentences for the learning curve
