# The names that `__init__.py` loads on first use.
from . import coherence as coherence
from . import data as data
from . import devices as devices
from . import lab as lab
from . import lm as lm
from . import metrics as metrics
from . import packaged as packaged
from . import permutations as permutations
from . import pretrained as pretrained
from . import scorers as scorers
from . import seeds as seeds
from . import sentences as sentences
from . import shuffle as shuffle
from . import stats as stats
from . import training as training
from . import words as words
from .own_text.functions import attention as attention
from .own_text.functions import check as check
from .own_text.functions import order as order
from .own_text.functions import order_words as order_words
from .own_text.functions import score as score
from .own_text.functions import shuffle_test as shuffle_test

__version__: str
