"""What notebooks 33, 60 and 61 share: the plans of the packaged models, one trainer of stages, and the cards."""
