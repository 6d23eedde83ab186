"""The adapters that come with the package."""

from pathlib import Path

import pytest
from huggingface_hub import ModelCard

from reorderlib import coherence, data, packaged, pretrained, seeds, sentences, stats, storage, words
from reorderlib.lab import tables
from reorderlib.models import backbones, hub
from reorderlib.runner.plan import plan

ROOT = Path(__file__).parents[2]
BAG_JOB, JOB, SCORER_JOB = plan(ROOT, "full", ["33", "60", "61"])
ORDERERS = [packaged.PREFIX + name for name in JOB.values["orderers"]]


def skip_unless_cached(name):
    backbone = pretrained.adapter_record(packaged.folder(name))["backbone"]
    if not hub.is_cached(backbone):
        pytest.skip(f"{backbone} is a large download, and is not cached")


def test_every_model_of_notebooks_33_60_and_61_is_packaged_within_the_budget():
    assert packaged.names() == sorted([*ORDERERS, "packaged:bag-bart", "packaged:scorer"])
    assert sum(file.stat().st_size for file in packaged.FOLDER.glob("*/*")) <= 35e6


@pytest.mark.parametrize("name", packaged.names())
def test_a_packaged_model_is_pinned_and_its_card_and_the_notice_state_its_terms(name):
    folder, notice = packaged.folder(name), (ROOT / "NOTICE").read_text(encoding="utf-8")
    storage.check_model(folder)
    backbone, card = backbones.read(folder), ModelCard.load(folder / "README.md")
    assert backbone.revision == packaged.REVISIONS[backbone.name]
    assert card.data.base_model == backbone.name and f'.load("{name}")' in card.text
    assert name in notice and backbone.name in notice
    for stage in packaged.stages(name):
        mix = stage["plan"].get("shares") or stage["plan"]["mix"]
        for corpus in mix.get("counts", mix):
            assert packaged.TERMS[corpus] in card.text and packaged.TERMS[corpus] in notice


@pytest.mark.parametrize("name", JOB.values["orderers"])
def test_a_packaged_orderer_has_had_its_stages_and_its_card_has_the_stored_scores(name):
    folder = packaged.folder(packaged.PREFIX + name)
    assert storage.model_settings(folder, "Re-BART")["head"] == "marker"
    assert pretrained.adapter_record(folder)["backbone"] in packaged.DOWNLOADS
    stages, mixes = JOB.values["orderers"][name]["stages"], JOB.values["mixes"]
    planned = [(total, mixes[mix].get("recipe", {}) | recipe) for mix, total, recipe in stages]
    assert [(stage["curve"][-1]["examples"], stage["plan"]["recipe"]) for stage in packaged.stages(folder)] == planned

    card = (folder / "README.md").read_text(encoding="utf-8").splitlines()
    records = tables.read_records(ROOT / "figures/full/records/60_kinds.parquet")
    scored = records.query("system == @name and given == 'shuffled'").groupby("dataset").tau.mean()
    assert len(scored) >= 2
    for kind, tau in scored.items():
        [line] = [line for line in card if line.startswith(f"| {kind} ")]
        assert float(line.split("|")[5].split()[0]) == pytest.approx(tau, abs=0.00501), kind  # it has two decimals


def test_the_packaged_scorer_has_had_its_stages_and_its_card_has_the_stored_scores():
    stages = [[stage["curve"][-1]["examples"], stage["plan"]["recipe"]] for stage in packaged.stages("packaged:scorer")]
    assert stages == SCORER_JOB.values["stages"]
    card = (packaged.folder("packaged:scorer") / "README.md").read_text(encoding="utf-8").splitlines()
    scored = tables.read_records(ROOT / "figures/full/records/61_tests.parquet").groupby("dataset").correct.mean()
    assert len(scored) >= 4
    for name, accuracy in scored.items():
        [cells] = [line.split("|") for line in card if line.startswith("|") and line.split("|")[1].strip() == name]
        assert float(cells[4].split()[0]) == pytest.approx(accuracy, abs=0.00501), name


def test_the_packaged_word_orderer_has_had_its_stages_and_its_card_has_the_stored_scores():
    stages = [{"mix": s["plan"]["mix"], **s["plan"]["recipe"]} for s in packaged.stages("packaged:bag-bart")]
    assert stages == [{"mix": BAG_JOB.values["mix"], **stage} for stage in BAG_JOB.values["stages"]]
    card = (packaged.folder("packaged:bag-bart") / "README.md").read_text(encoding="utf-8").splitlines()
    records = tables.read_records(ROOT / "figures/full/records/33_contest.parquet").query("bleu == 'strict'")
    assert records.system.nunique() == 4
    for system, rows in records.groupby("system"):
        cells = next(line.split("|") for line in card if line.startswith(f"| {system} "))
        assert float(cells[3].split()[0]) == pytest.approx(words.bleu(rows).value, abs=0.0501), system


@pytest.mark.slow
def test_the_packaged_word_orderer_orders_sentences_far_better_than_chance():
    skip_unless_cached("packaged:bag-bart")
    texts = [sentence.words for sentence in data.load_tagged("sample")[:30]]
    answers = words.BagBart.load("packaged:bag-bart").merge()(map(sorted, texts))
    records = words.evaluate(answers, texts)
    assert words.bleu(records).low > 40
    shuffles = [seeds.generator(k).sample(text, len(text)) for k, text in enumerate(texts)]
    assert words.bleu_difference(records, words.evaluate(shuffles, texts)).low > 30


@pytest.mark.slow
def test_the_packaged_scorer_prefers_intact_texts():
    scorer, texts = coherence.CoherenceModel.load("packaged:scorer").merge(), data.cut(data.load("sample"), 4, 4)[:20]
    echoes = [data.Pair(text.id, text.sentences, text.sentences[:1] * 4) for text in texts]
    records = coherence.evaluate(scorer, [*coherence.make_pairs(texts, "opening kept"), *echoes])
    assert records.correct[:20].sum() >= 15  # a coin gets that many once in 48 tries
    assert records.correct[20:].sum() >= 19


@pytest.mark.slow
@pytest.mark.parametrize("name", ORDERERS)
def test_a_packaged_orderer_orders_texts_far_better_than_chance(name):
    skip_unless_cached(name)
    records = sentences.evaluate(sentences.ReBart.load(name).merge(), data.cut(data.load("sample"), 4, 5))
    assert stats.bootstrap(records.tau).low > 0.4  # guessing has 0
