"""A workspace for a notebook that is opened alone, as on Colab. Every notebook's first code cell calls this."""

import contextlib
import os
import sysconfig
from pathlib import Path

from reorderlib.errors import Unavailable
from reorderlib.lab import template, workspace

FOLDER = "reorderlib-workspace"


def set_up() -> None:
    """Inside a workspace, do nothing. Elsewhere, make one below the current folder, or reuse it, and go there."""
    with contextlib.suppress(Unavailable):
        workspace.root()
        return
    root = Path.cwd() / FOLDER
    if not (root / "notebooks/profiles").is_dir():  # it is there after a restart of the kernel
        template.init(root)
    os.chdir(root / "notebooks")
    # A kernel's environment need not be activated, and `!reorderlib` has to find the command.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    print(
        f"Working in {root / 'notebooks'}. Name your own files by their full paths.\n"
        "If this notebook needs another, such as 10, first run `!reorderlib run 10` in a new cell below this one."
    )
