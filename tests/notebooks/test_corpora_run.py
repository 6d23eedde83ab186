"""Which corpora notebooks 18 and 19 ask the runner for."""

from pathlib import Path

import pytest

from reorderlib.lab import tables
from reorderlib.runner.plan import plan

ROOT = Path(__file__).parents[2]


def corpora_named(profile, number):
    [job] = [job for job in plan(ROOT, profile, [number]) if job.number == number]
    return set(job.inputs()[0])


@pytest.mark.parametrize("records", ["18_systems", "19_transfer"])
def test_full_names_every_corpus_of_the_committed_records(records):
    """The runner redraws the records where it misses a corpus, so a run can never replace them with fewer."""
    committed = tables.read_records(ROOT / f"figures/full/records/{records}.parquet")
    assert corpora_named("full", records[:2]) == set(committed.dataset)


@pytest.mark.parametrize("profile", ["quick", "smoke", "paper"])
@pytest.mark.parametrize("number", ["18", "19"])
def test_the_other_profiles_need_no_download_by_hand(profile, number):
    assert not corpora_named(profile, number) & {"nsf", "arxiv"}
