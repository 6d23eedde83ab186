# For editors and type checkers: the names that `__init__.py` loads on first use.
from reorderlib.lab.exercises import check as check
from reorderlib.lab.notebook import Notebook as Notebook
from reorderlib.lab.notebook import say as say
from reorderlib.lab.tables import with_intervals as with_intervals
