"""`python -m reorderlib` is the `reorderlib` command."""

from reorderlib.lab.cli import main

raise SystemExit(main())
