"""Overrides, and the mistakes that are refused before a run starts."""

from pathlib import Path

import pytest

from reorderlib.cli.main import main
from reorderlib.lab import parameters
from reorderlib.runner import preflight
from reorderlib.runner.plan import plan

ROOT = Path(__file__).parents[2]


def test_one_key_of_a_mapping_changes_and_the_rest_stay():
    [plain] = plan(ROOT, "smoke", ["10"])
    [job] = plan(ROOT, "smoke", ["10"], ["recipes.marker.steps=200", "10.recipes.marker.learning_rate=1e-3"])
    assert list(parameters.changes(plain.values, job.values)) == [  # the profile's second_recipes is the same mapping
        "recipes.marker.steps: 4 -> 200",
        "recipes.marker.learning_rate: None -> 0.001",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("10 --set recipes.markr.steps=2", "did you mean 'marker'"),
        ("10 --set recipes.marker.stpes=2", "stpes"),
        ("10 --set seed.x=2", "no mapping"),
        ("10 --set recipes={marker:{batch_size:2}}", "recipes"),
        ("10 --set settings={}", "`settings` has no entry"),
        ("20 --profile full --set table={}", "table: it lacks agreement"),
        ("40 --profile paper --processes 2", "recipe: batch_size is 1, too few"),
        ("10 --set settings.marker.adaptr_rank=3", "adaptr_rank"),
        ("10 --set precision=fp16", "'fp16' is not among auto"),
        ("10 --set lengths=[8,3]", "lengths is [fewest, most]"),
        ("10 --set beam_size=0", "beam_size must be"),
        ("11 --set n_documents=-1", "n_documents must be"),
        ("13 --set heads=[markr]", "is not among marker, pointer"),
        ("40 --set settings.adaptr_rank=3", "adaptr_rank"),
        ("40 --set sizes.n_dve=3", "it has no key n_dve"),
        ("40 --profile full --set compared_objective.n_rnked=3", "n_rnked"),
        ("31 --profile full --set grid_lstm.sise=3", "sise"),
        ("31 --set usual_beam=7", "not among the `beams`"),
        ("10 --jobs 0", "--jobs must be at least 1"),
        ("10 --name Full", "is taken"),
        ("10 --name ../x", "use letters"),
        ("10 --name cache", "is taken"),
    ],
)
def test_a_mistake_is_refused_before_the_run(arguments, message, capsys):
    assert main(["run", "--check", "--workspace", str(ROOT), *arguments.replace(":", ":\t").split(" ")]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("profile", ["smoke", "quick", "full", "paper"])
def test_our_profiles_pass_the_preflight_until_a_batch_cannot_be_shared(profile):
    preflight.check_parameters(ROOT, jobs := plan(ROOT, profile))
    with pytest.raises(ValueError, match="too few"):
        preflight.check_parameters(ROOT, jobs, processes=100)
