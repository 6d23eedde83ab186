# The default: real pretrained models on the five NLTK corpora.
# These are the notebooks' own parameters, so that Run All does the same.
