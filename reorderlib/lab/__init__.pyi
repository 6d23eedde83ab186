# The names that `__init__.py` loads on first use.
from . import cache as cache
from . import claims as claims
from . import exercises as exercises
from . import plots as plots
from . import standalone as standalone
from . import tables as tables
from .claims import gates as gates
from .claims import measures as measures
from .exercises import check as check
from .notebook import Notebook as Notebook
from .notebook import say as say
from .tables import with_intervals as with_intervals
