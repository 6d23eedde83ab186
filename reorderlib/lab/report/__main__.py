"""`python -m reorderlib.lab.report` is `reorderlib report`."""

import sys

from reorderlib.cli.main import main

raise SystemExit(main(["report", *sys.argv[1:]]))
