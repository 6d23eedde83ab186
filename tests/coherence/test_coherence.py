import collections
import json
import math
import pickle
from pathlib import Path

import pytest
import torch
import transformers
from notebook_code import define

from reorderlib import coherence, data, metrics, pretrained, stats, training
from reorderlib.cli.main import main as command
from reorderlib.coherence import CoherenceModel, Objective, losses, passages
from reorderlib.coherence.objectives import Learner
from reorderlib.lab import parameters
from reorderlib.training import Recipe

FULL = Objective("full", n_negatives=2, n_ranked=6, mine_every=2, queue_size=7, momentum=0.9)


def test_each_loss_by_hand():
    positive, negatives = torch.tensor([1.0]), torch.tensor([[0.95, -1.0]])
    assert losses.pairwise(positive, negatives, 0.1).item() == pytest.approx((0.05 + 0) / 2, abs=1e-6)
    expected = -math.log(math.e / (math.e + math.exp(0.85) + math.exp(-1.1)))
    assert losses.contrastive(positive, negatives, 0.1).item() == pytest.approx(expected)
    query, key, queue = torch.tensor([[2.0, 0]]), torch.tensor([[3.0, 4]]), torch.tensor([[0.0, 5], [-1, 0]])
    expected = -math.log(math.exp(0.6) / (math.exp(0.6) + math.exp(-0.1) + math.exp(-1.1)))  # cosines 0.6; 0 and -1
    assert losses.momentum(query, key, queue, 0.1).item() == pytest.approx(expected)


@pytest.fixture
def learner(texts):
    return Learner(CoherenceModel("tiny:bert"), FULL, texts, Recipe(4, 2, precision="float32"))


def test_the_key_encoder_follows_by_momentum_and_gets_no_gradient(learner, texts):
    learner.loss([(texts[0], 0)]).sum().backward()
    assert all(p.grad is None for p in learner.key_encoder.parameters())
    before = [p.clone() for p in learner.key_encoder.parameters()]
    for p in learner.model.encoder.parameters():
        p.data += 1
    learner.after_step()
    for old, key, main in zip(
        before, learner.key_encoder.parameters(), learner.model.encoder.parameters(), strict=True
    ):
        torch.testing.assert_close(key, 0.9 * old + 0.1 * main)


@torch.no_grad()
def test_the_queue_is_first_in_first_out(learner, texts):
    expected = collections.deque(maxlen=FULL.queue_size)
    for seed, text in enumerate(texts[:5]):
        learner.loss([(text, seed)])
        learner.after_step()
        expected.extendleft(learner.model.represent(learner.model.tokens(learner.candidates(text, seed)[:2])))
        torch.testing.assert_close(learner.queue[: learner.queued], torch.stack(list(expected)), atol=1e-4, rtol=0)


def test_mining_trains_on_the_top_scorers(learner, texts):
    batch_at = training.schedule(texts, learner.recipe, None)
    learner.before_step(2, batch_at)
    learner.before_step(3, batch_at)
    for sentences, seed in batch_at(3):
        scores = learner.model(learner.candidates(sentences, seed))
        assert [scores[k] for k in learner._picks[seed]] == pytest.approx(sorted(scores, reverse=True)[:2], abs=1e-5)


def test_the_full_model_resumes_with_its_queue(texts, tmp_path):
    def run(stop_at):
        learner = Learner(CoherenceModel("tiny:bert", dropout=0.1), FULL, texts, recipe := Recipe(6, 2, 1e-3))

        def before_step(step, batch_at):
            if step == stop_at:
                raise KeyboardInterrupt
            Learner.before_step(learner, step, batch_at)

        learner.before_step = before_step
        training.train(learner, texts, recipe, checkpoint=stop_at and tmp_path / "checkpoint", checkpoint_seconds=0)
        return learner.state_dict()

    with pytest.raises(KeyboardInterrupt):
        run(stop_at=3)
    torch.testing.assert_close(run(stop_at=1), run(stop_at=None), atol=0, rtol=0)


@pytest.mark.parametrize(
    "objective", [Objective(), Objective("contrastive", "intruded", n_negatives=2), FULL], ids=lambda o: o.name
)
def test_a_tiny_model_learns_its_training_documents(texts, objective):
    texts = [text[:3] for text in texts[:6]]
    model = CoherenceModel("tiny:bert", max_sentence_tokens=4, train_embeddings=True)
    model.fit(texts, Recipe(80, 6, 3e-3, precision="float32"), objective)
    pairs = [pair for seed in range(5) for pair in coherence.make_pairs(texts, objective.negative_kind, seed=seed)]
    assert stats.bootstrap(coherence.evaluate(model, pairs).correct).low > 0.7


@pytest.mark.parametrize(("name", "at"), [("tiny:bert", 0), ("tiny:roberta", 0), ("tiny:xlnet", -1)])
@torch.no_grad()
def test_cls_pooling_finds_the_right_position_despite_padding(texts, name, at):
    model = CoherenceModel(name, pooling="cls")
    inputs = [model.tokenizer(" " + " ".join(text), return_tensors="pt").input_ids for text in texts[:3]]
    states = [model.encoder(input_ids=ids.to(model.encoder.device)).last_hidden_state[0, at] for ids in inputs]
    assert model(texts[:3]) == pytest.approx([model.head(state).item() for state in states], abs=1e-4)


def test_a_saved_model_scores_from_the_command_line(texts, tmp_path, capsys):
    model = CoherenceModel("tiny:xlnet", max_sentence_tokens=5, seed=4)
    model.save(tmp_path / "model")
    (tmp_path / "mine.json").write_text(json.dumps([*texts[:2], []]))
    flags = ["--json", "--precision", "float32", "--model", str(tmp_path / "model")]
    assert command(["score", str(tmp_path / "mine.json"), *flags]) == 0
    printed = capsys.readouterr()
    assert [json.loads(line)["score"] for line in printed.out.splitlines()] == [*model(texts[:2]), None]
    assert "only compare" in printed.err


def test_an_intruder_replaces_one_later_sentence(texts):
    for pair in coherence.make_pairs(texts, "intruded"):
        [place] = [k for k, (a, b) in enumerate(zip(pair.pos, pair.neg, strict=True)) if a != b]
        assert place > 0
        assert pair.neg[place] not in pair.pos


def test_pairs_in_the_authors_format_and_no_class_is_ever_unpickled(tmp_path):
    entries = [{"pos": ["A.", "B."], "neg": ["B.", "A."]}, {"pos": ["C."], "negs": [["D."], ["E."]]}]
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(entries))
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, entries)))
    expected = [
        data.Pair("0", ["A.", "B."], ["B.", "A."]),
        data.Pair("1", ["C."], ["D."]),
        data.Pair("1", ["C."], ["E."]),
    ]
    assert data.load_pairs(tmp_path / "a.pkl") == data.load_pairs(tmp_path / "a.jsonl") == expected
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([collections.OrderedDict(entries[0])]))
    with pytest.raises(ValueError, match=r"names collections\.OrderedDict"):
        data.load_pairs(tmp_path / "a.pkl")


def test_the_public_test_sets(corpora):
    sizes = {"insted-wiki": 3666, "storycloze": 1571, "lmvlm": 1046, "summeval": 10672}
    assert {name: len(data.load_pairs(name)) for name in sizes} == sizes
    assert len({pair.id.partition("/")[0] for pair in data.load_pairs("probes")}) == 8
    more_words = [len(data.render(p.pos).split()) > len(data.render(p.neg).split()) for p in data.load_pairs("lmvlm")]
    assert metrics.krippendorff_alpha(data.lmvlm_labels()) == pytest.approx(0.838, abs=1e-3)
    assert metrics.krippendorff_alpha([*data.lmvlm_labels(), more_words]) == pytest.approx(0.468, abs=3e-3)


def test_a_training_document_that_shares_a_sentence_with_a_test_is_left_out():
    tested = [["The ferry left at noon.", "Nobody waved."]]
    documents = [["It rained.", "the ferry  left at noon ."], ["It rained.", "The ferry left.", "..."]]
    assert [document.sentences for document in coherence.unseen(documents, [*tested, ["..."]])] == documents[1:]


def test_chosen_passages_are_whole_sentences_that_fit_in_an_order_that_the_other_documents_do_not_change():
    texts = [data.Document(f"d{d}", [f"Story {d} {'goes ' * d}on, part {k}." for k in range(9)]) for d in range(8)]
    chosen = passages.choose(texts, [3, 4], most_words=32, tested=[["story 1 goes on part 5"]])
    # A sentence of story d has 5 + d words, and the ninth sentence is left over.
    assert sorted(p.id for p in chosen) == ["d0#0", "d0#4", "d1#0", "d2#0", "d2#4", "d3#0", "d3#4"]
    assert all(p.sentences == texts[int(p.id[1])].sentences[int(p.id[3]) :][:4] for p in chosen)
    assert sum(map(passages.is_opening, chosen)) == 4
    assert [p for p in passages.choose(texts[::-1], [3, 4]) if p in chosen] == chosen != sorted(chosen, key=str)
    with pytest.raises(ValueError, match="3 to 4 sentences and at most 5 words"):
        passages.choose(texts, [3, 4], most_words=5)


def test_no_test_text_is_in_notebook_41s_training_sets(corpora):
    [file] = Path(__file__).parents[2].glob("notebooks/41_*.ipynb")
    notebook = parameters.read_job(file).defaults | {"passages": passages, "data": data, "pair_sets": ["insted-wiki"]}
    define(file, ["passages_of"], notebook)
    for corpus in ("abc", "wikipedia"):
        everything = data.passages(data.load(corpus, "train"), *notebook["lengths"])
        leak = data.Pair("leak", everything[0].sentences, everything[-1].sentences)
        notebook["made_here"] = {"test": [leak]}
        kept = notebook["passages_of"]([corpus], "train")
        assert len(kept) > 0.8 * len(everything)
        known = {sentence for pair in [leak, *data.load_pairs("insted-wiki")] for sentence in pair.pos + pair.neg}
        assert known.isdisjoint(sentence for document in kept for sentence in document.sentences)


def test_what_is_watched_joins_the_learning_curve(texts):
    model, pairs, calls = CoherenceModel("tiny:bert"), coherence.make_pairs(texts[:3]), iter([7, 8])
    curve = model.fit(texts[:4], Recipe(2, 2, evaluations=2), dev=pairs, watch=lambda: {"call": next(calls)})
    assert curve.call.tolist() == [7, 8]


@pytest.mark.parametrize("kind", ["intruded", "lookalike"])
def test_an_intruder_needs_another_document(kind):
    with pytest.raises(ValueError, match="another document, and there are none"):
        coherence.negatives.draw(kind, ["It rained.", "We left."], 1, 0, [])


def test_a_start_token_is_not_taken_for_a_classification_token(tmp_path):
    pretrained.load_model(transformers.AutoModel, "tiny:llama").save_pretrained(tmp_path)
    pretrained.load_tokenizer("tiny:roberta").save_pretrained(tmp_path)  # which writes a start token, as Llama's does
    first, second = coherence.CoherenceModel(tmp_path, pooling="cls")([["It rained."], ["We left early."]])
    assert first != pytest.approx(second, rel=1e-4)
