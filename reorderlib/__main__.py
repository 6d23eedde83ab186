"""`python -m reorderlib` is the `reorderlib` command."""

from reorderlib.cli.main import main

raise SystemExit(main())
