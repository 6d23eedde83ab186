"""The adapters that come with the package."""

import importlib
import shutil
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

from reorderlib import coherence, data, lab, packaged, pretrained, seeds, sentences, stats, storage, words
from reorderlib.lab import tables
from reorderlib.models import backbones, hub
from reorderlib.runner.plan import plan

ROOT = Path(__file__).parents[2]
BAG_JOB, JOB, SCORER_JOB = plan(ROOT, "full", ["33", "60", "61"])
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "notebooks")
    plans, trainer = (importlib.import_module(f"packaged_models.{name}") for name in ("plans", "trainer"))
ORDERER_PLAN = plans.read("orderers", JOB.values["changes"])
SCORER_PLAN = plans.read("scorers", SCORER_JOB.values["changes"])
ORDERERS = [packaged.PREFIX + name for name in ORDERER_PLAN["orderers"]]
SCORERS = [packaged.PREFIX + name for name in SCORER_PLAN["scorers"]]


def stages_had(name):
    return [stage["plan"] for stage in packaged.stages(name)]


def card_of(name):
    return (packaged.folder(name) / "README.md").read_text(encoding="utf-8")


def skip_unless_cached(name):
    backbone = pretrained.adapter_record(packaged.folder(name))["backbone"]
    if not hub.is_cached(backbone):
        pytest.skip(f"{backbone} is a large download, and is not cached")


def test_every_model_of_notebooks_33_60_and_61_is_packaged_within_the_budget():
    assert packaged.names() == sorted([*ORDERERS, *SCORERS, "packaged:bag-bart"])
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


@pytest.mark.parametrize("name", ORDERER_PLAN["orderers"])
def test_a_packaged_orderer_has_had_its_stages_and_its_card_has_the_stored_scores(name):
    folder = packaged.folder(packaged.PREFIX + name)
    assert storage.model_settings(folder, "Re-BART")["head"] == "marker"
    assert pretrained.adapter_record(folder)["backbone"] in packaged.DOWNLOADS
    assert stages_had(folder) == plans.orderer_stages(ORDERER_PLAN, name)
    totals = [stage["total"] for stage in ORDERER_PLAN["orderers"][name]["stages"]]
    assert [stage["curve"][-1]["examples"] for stage in packaged.stages(folder)] == totals

    card = card_of(folder).splitlines()
    records = tables.read_records(ROOT / "figures/full/records/60_kinds.parquet")
    scored = records.query("system == @name and given == 'shuffled'").groupby("dataset").tau.mean()
    assert len(scored) >= 2
    for kind, tau in scored.items():
        [line] = [line for line in card if line.startswith(f"| {kind} ")]
        assert float(line.split("|")[5].split()[0]) == pytest.approx(tau, abs=0.00501), kind  # it has two decimals


def test_the_packaged_scorer_has_had_its_stages_and_its_card_has_the_stored_scores():
    assert stages_had("packaged:scorer") == plans.scorer_stages(SCORER_PLAN, "scorer")
    assert all(stage["curve"][-1]["examples"] == stage["plan"]["total"] for stage in packaged.stages("packaged:scorer"))
    card = card_of("packaged:scorer").splitlines()
    scored = tables.read_records(ROOT / "figures/full/records/61_tests.parquet").groupby("dataset").correct.mean()
    assert len(scored) >= 4
    for name, accuracy in scored.items():
        [cells] = [line.split("|") for line in card if line.startswith("|") and line.split("|")[1].strip() == name]
        assert float(cells[4].split()[0]) == pytest.approx(accuracy, abs=0.00501), name


def test_the_packaged_word_orderer_has_had_its_stages_and_its_card_has_the_stored_scores():
    model = {name: BAG_JOB.values[name] for name in ("backbone", "settings", "corpus")}
    planned = plans.bag_stages(plans.read("bag_bart", BAG_JOB.values["changes"]), **model)
    assert stages_had("packaged:bag-bart") == planned
    card = card_of("packaged:bag-bart").splitlines()
    records = tables.read_records(ROOT / "figures/full/records/33_contest.parquet").query("bleu == 'strict'")
    assert records.system.nunique() == 4
    for system, rows in records.groupby("system"):
        cells = next(line.split("|") for line in card if line.startswith(f"| {system} "))
        assert float(cells[3].split()[0]) == pytest.approx(words.bleu(rows).value, abs=0.0501), system


@pytest.mark.parametrize("name", packaged.names())
def test_a_card_is_in_words_and_says_what_flatters_its_scores(name):
    card = card_of(name)
    assert "{" not in card
    assert ("BART's pretraining saw Wikipedia" in card) == ("bart" in backbones.read(packaged.folder(name)).name)
    if "| insted-wiki" in card:
        assert "trained on Wikipedia with intruders has 0.82" in card


def test_the_runner_sees_every_corpus_that_full_tests_on():
    tested = {corpus for kind in ORDERER_PLAN["kinds"].values() for corpus in kind["corpora"]}
    assert "nsf" in tested and tested <= set(JOB.inputs()[0])
    tested = set(SCORER_PLAN["mixes"][SCORER_PLAN["tested_mix"]]["shares"])
    assert "arxiv" in tested and tested <= set(SCORER_JOB.inputs()[0])


def test_a_change_to_an_entry_that_the_plan_lacks_is_refused():
    with pytest.raises(ValueError, match="did you mean 'stages'"):
        plans.read("bag_bart", {"stage": []})


def copy_of_start(folder, start, stage, train, dev, precision, seed):
    shutil.copytree(start, folder)
    return [{"step": 1, "examples": len(train), "seed": seed}]


def test_a_stage_that_is_added_to_the_plan_is_the_only_one_trained_and_only_once(tmp_path, monkeypatch):
    (tmp_path / "notebooks/profiles").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    longer = plans.read("orderers", {})
    longer["orderers"]["rebart"]["stages"].append({"mix": "stories", "total": 2, "batch_size": 2})
    stages, drawn = plans.orderer_stages(longer, "rebart"), []

    def examples(k):
        drawn.append(k)
        return data.load("sample")[:2], []

    for _ in range(2):
        nb = lab.Notebook("60", {"profile": "mine"})
        folder = trainer.train(nb, "rebart", stages, examples, copy_of_start, "float32")
    *earlier, last = packaged.stages(folder)
    assert earlier == packaged.stages("packaged:rebart") and drawn == [len(earlier)]
    assert last["plan"] == stages[-1] and last["curve"] == [{"step": 1, "examples": 2, "seed": len(earlier)}]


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
