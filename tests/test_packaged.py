"""The adapters that come with the package."""

from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from reorderlib import data, packaged, pretrained, sentences, stats, storage
from reorderlib.lab import profiles, tables

ROOT = Path(__file__).parents[1]
[JOB] = profiles.plan(ROOT, "full", ["60"])


def test_every_orderer_of_notebook_60_is_packaged_within_the_budget():
    assert packaged.names() == sorted(packaged.PREFIX + name for name in JOB.values["orderers"])
    assert sum(file.stat().st_size for file in packaged.FOLDER.glob("*/*")) <= 35e6


@pytest.mark.parametrize("name", JOB.values["orderers"])
def test_a_packaged_orderer_has_had_its_stages_and_its_card_has_the_stored_scores(name):
    folder = packaged.folder(packaged.PREFIX + name)
    assert storage.model_settings(folder, "Re-BART")["head"] == "marker"
    assert pretrained.adapter_record(folder)["backbone"] in packaged.DOWNLOADS
    planned = [(total, recipe) for _, total, recipe in JOB.values["orderers"][name]["stages"]]
    assert [(stage["curve"][-1]["examples"], stage["plan"]["recipe"]) for stage in packaged.stages(folder)] == planned

    card = (folder / "README.md").read_text(encoding="utf-8").splitlines()
    records = tables.read_records(ROOT / "figures/full/records/60_kinds.parquet")
    scored = records.query("system == @name and given == 'shuffled'").groupby("dataset").tau.mean()
    assert len(scored) >= 2
    for kind, tau in scored.items():
        [line] = [line for line in card if line.startswith(f"| {kind} ")]
        assert float(line.split("|")[5].split()[0]) == pytest.approx(tau, abs=0.00501), kind  # it has two decimals


@pytest.mark.slow
@pytest.mark.parametrize("name", packaged.names())
def test_a_packaged_orderer_orders_texts_far_better_than_chance(name):
    backbone = pretrained.adapter_record(packaged.folder(name))["backbone"]
    if not isinstance(try_to_load_from_cache(backbone, "model.safetensors"), str):
        pytest.skip(f"{backbone} is a large download, and is not cached")
    records = sentences.evaluate(sentences.ReBart.load(name).merge(), data.cut(data.load("sample"), 4, 5))
    assert stats.bootstrap(records.tau).low > 0.4  # guessing has 0
