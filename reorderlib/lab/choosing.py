"""Which model a command uses, and telling the user so."""

import argparse
from collections.abc import Callable
from pathlib import Path

from reorderlib import packaged, pretrained
from reorderlib.lab import terminal, workspace


def announce(name: str | Path) -> None:
    """Say what a packaged model may have to download. Other models need no warning."""
    if str(name).startswith(packaged.PREFIX):
        backbone = pretrained.adapter_record(packaged.folder(name))["backbone"]
        terminal.tell(f"Using {name}, an adapter on {backbone} (one download of {packaged.DOWNLOADS[backbone]})")


def model(
    args: argparse.Namespace, default: str, own_model: Callable[[], Path | None], *, kept_as: str, notebook: str
) -> str | Path:
    """The first there is of: `--model`, what the notebook kept under `--profile`, the user's own, and the default."""
    if args.profile and not args.model:
        return workspace.trained(kept_as, notebook, args.profile)
    if not args.model and (own := own_model()):
        terminal.tell(f"Using {own}")
        return own
    name: str = args.model or default
    announce(name)
    return name
