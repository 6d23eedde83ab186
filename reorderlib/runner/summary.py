"""What a run says at its end."""

import datetime
import shlex
from collections.abc import Sequence

from rich.table import Table

from reorderlib.runner.process import Outcome


def clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


def table(outcomes: Sequence[Outcome], seconds: float) -> Table:
    """Each notebook's status and time, and how many of its results came from each source."""
    shown = Table("notebook", "status", "time", "from records", "from the cache", "computed", box=None)
    for job, took, problem, tally in outcomes:
        counts = [str(tally[source] or "") for source in ("stored", "cached", "computed")]
        shown.add_row(job.path.stem, "failed" if problem else "ok", clock(took), *counts)
    shown.add_row("all", "", clock(seconds))
    return shown


def _numbers(outcomes: Sequence[Outcome]) -> str:
    return " ".join(outcome.job.number for outcome in outcomes)


def sources(outcomes: Sequence[Outcome]) -> list[str]:
    """Which notebooks drew on stored records and which computed, and the command that computes what was stored."""
    redrawn = [outcome for outcome in outcomes if outcome.tally["stored"]]
    computed = [outcome for outcome in outcomes if outcome.tally["computed"]]
    lines = [f"Computed now, wholly or in part: {_numbers(computed) or 'nothing'}"]
    if light := [outcome for outcome in outcomes if not outcome.tally]:
        lines.append(f"Without a costly step, so run as they stand: {_numbers(light)}")
    if not redrawn:
        return lines
    lines.append(f"Redrawn from stored records, wholly or in part: {_numbers(redrawn)}")
    job = redrawn[0].job
    # Under any profile, the records that `stored` stands for are those of `full`.
    profile = job.profile_as_given if job.values.get("reuse") else "full"
    again = f"reorderlib run --profile {shlex.quote(profile)} {_numbers(redrawn)} --set reuse=false"
    return [*lines, f"To compute those records again, which can take days: {again}"]
