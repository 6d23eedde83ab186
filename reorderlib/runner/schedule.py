"""How many notebooks run at once, and which goes next."""

from collections.abc import Collection, Sequence

import joblib
import psutil

from reorderlib.lab.parameters import Job

MEMORY_PER_JOB = 4 * 2**30  # bytes
MOST_JOBS = 4  # beyond that the longest notebook sets the time, and it is better off with more threads


def cores() -> int:
    return int(joblib.cpu_count(only_physical_cores=True))


def default_jobs() -> int:
    """As many as the cores and the memory allow. A GPU takes one, since we cannot tell what fits on it."""
    from reorderlib import devices

    if devices.kind() != "cpu":
        return 1
    return max(1, min(cores(), round(psutil.virtual_memory().total / MEMORY_PER_JOB), MOST_JOBS))


def expected_seconds(job: Job) -> float:
    return 60 * job.minutes.get(job.profile, 0.2)


def _seconds_to_the_end(job: Job, waiting: Sequence[Job]) -> float:
    """Its own time, and that of the longest chain of notebooks that wait for it."""
    chains = (_seconds_to_the_end(other, waiting) for other in waiting if job.number in other.needs)
    return expected_seconds(job) + max(chains, default=0)


def next_job(waiting: Sequence[Job], running: Collection[Job], at_once: int) -> Job | None:
    """The notebook to start now, if any can. The longest go first, so that the cores finish together."""
    if not waiting or len(running) >= at_once:
        return None
    if at_once == 1:
        return waiting[0]
    unfinished = [*waiting, *running]

    def is_ready(job: Job) -> bool:
        earlier = {other.number for other in unfinished if other.number < job.number}
        return not (earlier if job.sums_up else earlier.intersection(job.needs))

    return max(filter(is_ready, waiting), key=lambda job: _seconds_to_the_end(job, waiting), default=None)
