# The names that `__init__.py` loads on first use.
from . import benchmarking as benchmarking
from . import losses as losses
from . import negatives as negatives
from . import objectives as objectives
from . import passages as passages
from . import test_sets as test_sets
from .benchmarking import benchmark as benchmark
from .evaluation import evaluate as evaluate
from .lcd import LCD as LCD
from .model import CoherenceModel as CoherenceModel
from .negatives import make_pairs as make_pairs
from .negatives import unseen as unseen
from .objectives import Objective as Objective
from .unc import UNC as UNC
