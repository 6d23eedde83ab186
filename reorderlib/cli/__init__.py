"""The `reorderlib` command. Each subcommand has a file, with `add_parser` and `run`."""
