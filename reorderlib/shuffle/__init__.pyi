# The names that `__init__.py` loads on first use.
from . import classifier as classifier
from . import entity_grid as entity_grid
from . import generative_grid as generative_grid
from . import lexical_grid as lexical_grid
from . import neural_grid as neural_grid
from .protocol import reversal_test as reversal_test
from .protocol import shuffle_test as shuffle_test
