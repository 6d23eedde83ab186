import dataclasses
from collections import Counter

import pytest
import torch

from reorderlib import sentences, training
from reorderlib.training import Recipe

EXAMPLES = [float(k) for k in range(10)]


class Line(training.Trainable):
    """Fits y = 2x. An example gives one or two terms of the loss, as documents of different lengths do."""

    def __init__(self, dropout=0.0, fail_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.layers = torch.nn.Sequential(torch.nn.Linear(1, 4), torch.nn.Dropout(dropout), torch.nn.Linear(4, 1))
        self.fail_at = fail_at

    def before_step(self, step, batch_at):
        if step == self.fail_at:
            raise KeyboardInterrupt

    def loss(self, batch):
        x = torch.tensor([[x] for x, _ in batch for _ in range(1 + int(x) % 2)], device=self.layers[0].weight.device)
        return ((self.layers(x) - 2 * x) ** 2).flatten()


def weights(model):
    return torch.cat([p.detach().flatten().cpu() for p in model.parameters()])


@pytest.mark.parametrize("accumulation", [1, 3])
def test_the_loop_equals_a_plain_pytorch_loop(accumulation):
    recipe = Recipe(12, 4, 0.05, warmup=0, weight_decay=0.1, clip=20, accumulation=accumulation, precision="float32")
    training.train(ours := Line(), EXAMPLES, recipe)
    optimizer = torch.optim.AdamW((plain := Line()).parameters(), 0.05, weight_decay=0.1)
    decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, 12)
    for batch in map(training.schedule(EXAMPLES, recipe, None), range(12)):
        plain.loss(batch).mean().backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 20)
        optimizer.step()
        optimizer.zero_grad()
        decay.step()
    torch.testing.assert_close(weights(ours), weights(plain))


def test_resumed_training_equals_uninterrupted(tmp_path):
    def run(model, file):
        def evaluate():  # peaks before the interruption, so the best weights must survive it too
            return {"score": -abs(model.layers[2].bias.item() - start - 0.1)}

        start = model.layers[2].bias.item()
        recipe = Recipe(12, 4, 0.05, evaluations=6, precision="float32")
        curve = training.train(model, EXAMPLES, recipe, evaluate=evaluate, checkpoint=file, checkpoint_seconds=0)
        return curve.drop(columns="seconds")

    expected = run(whole := Line(dropout=0.3), None)
    with pytest.raises(KeyboardInterrupt):
        run(Line(dropout=0.3, fail_at=7), tmp_path / "checkpoint")
    assert run(resumed := Line(dropout=0.3, fail_at=3), tmp_path / "checkpoint").equals(expected)
    assert expected.step[expected.score.idxmax()] < 7
    assert torch.equal(weights(resumed), weights(whole))


def test_the_best_weights_on_dev_are_kept():
    model, scores, seen = Line(), iter([0.1, 0.9, 0.5]), []

    def evaluate():
        seen.append(weights(model))
        return {"score": next(scores)}

    training.train(model, EXAMPLES, Recipe(6, 2, 0.05, evaluations=3), evaluate=evaluate)
    assert torch.equal(weights(model), seen[1])
    assert not torch.equal(seen[1], seen[2])


PATIENT = Recipe(20, 2, 0.05, evaluations=10, patience=2, precision="float32")


def train_on_scores(model, scores, recipe=PATIENT, file=None):
    """Train with a dev score that is given for every second step."""
    steps, before_step = [], model.before_step
    model.before_step = lambda step, batch_at: (before_step(step, batch_at), steps.append(step))

    def evaluate():
        return {"score": scores[steps[-1] // 2]}

    curve = training.train(model, EXAMPLES, recipe, evaluate=evaluate, checkpoint=file, checkpoint_seconds=0)
    return curve.drop(columns="seconds")


@pytest.mark.parametrize(
    ("scores", "last_step"), [([1, 0, 2, 1, 0, 9], 10), ([1, 1, 1, 9], 6), (range(10), 20)], ids=["fall", "tie", "rise"]
)
def test_patience_cuts_the_same_run_short(scores, last_step):
    curve = train_on_scores(patient := Line(), scores)
    assert curve.step.max() == last_step
    never_better = [*scores[: len(curve)], *[-1] * 10]
    whole = train_on_scores(plain := Line(), never_better, dataclasses.replace(PATIENT, patience=None))
    assert curve.equals(whole[: len(curve)])
    assert torch.equal(weights(patient), weights(plain))


def test_patience_survives_an_interruption_and_a_run_that_has_stopped_stays_stopped(tmp_path):
    scores, file = [1, 2, 0, 1, 9], tmp_path / "checkpoint"
    expected = train_on_scores(whole := Line(dropout=0.3), scores)
    with pytest.raises(KeyboardInterrupt):
        train_on_scores(Line(dropout=0.3, fail_at=7), scores, file=file)  # with half of the patience spent
    for done_already in (6, 7):
        assert train_on_scores(resumed := Line(dropout=0.3, fail_at=done_already), scores, file=file).equals(expected)
        assert torch.equal(weights(resumed), weights(whole))
    with pytest.raises(ValueError, match="other settings or data"):
        train_on_scores(Line(dropout=0.3), scores, dataclasses.replace(PATIENT, patience=3), file)


def test_patience_that_could_not_work_is_refused():
    with pytest.raises(ValueError, match="needs dev data"):
        training.train(Line(), EXAMPLES, PATIENT)
    for patience, cause in ((0, "at least 1"), ("3", "whole number"), (4, "cannot run out in 4 evaluations")):
        with pytest.raises(ValueError, match=cause):
            Recipe(100, patience=patience)


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_refused(tmp_path):
    file, recipe = tmp_path / "checkpoint", Recipe(2, 2)
    training.train(Line(), EXAMPLES, recipe, checkpoint=file, checkpoint_seconds=0)
    with pytest.raises(ValueError, match="other settings or data"):
        training.train(Line(), EXAMPLES, dataclasses.replace(recipe, seed=1), checkpoint=file)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged"):
        training.train(Line(), EXAMPLES, recipe, checkpoint=file)


def test_an_epoch_draws_each_example_once_with_a_fresh_seed():
    batch_at = training.schedule(range(200), Recipe(1, 4), length=lambda x: x)
    drawn = [pair for step in range(100) for pair in batch_at(step)]
    assert Counter(x for x, _ in drawn[:200]) == Counter(x for x, _ in drawn[200:]) == Counter(range(200))
    assert len({seed for _, seed in drawn}) == 400


def test_divergence_is_an_error():
    with pytest.raises(FloatingPointError, match="learning_rate"):
        training.train(Line(), [1e30], Recipe(2, 1))


@pytest.mark.parametrize("batch_size", [1, 3, 4])
def test_an_epoch_draws_every_example(batch_size):
    recipe = Recipe.of(EXAMPLES, epochs=2, batch_size=batch_size)
    batches = list(map(training.schedule(EXAMPLES, recipe, None), range(recipe.steps)))
    drawn = Counter(example for batch in batches for example, _ in batch)
    assert min(drawn[example] for example in EXAMPLES) == 2
    assert drawn.total() < 2 * (len(EXAMPLES) + batch_size)
    assert Recipe.of(EXAMPLES, steps=7) == Recipe(7)
    with pytest.raises(ValueError, match="steps or epochs, not both"):
        Recipe.of(EXAMPLES, steps=7, epochs=1)


def test_the_rate_can_stop_falling_before_or_after_the_end():
    early, late = (Recipe(20, learning_rate=5, final_learning_rate=1, warmup=0, decay_steps=n) for n in (10, 40))
    assert [early.rate_at(step) for step in (0, 5, 10, 19)] == [5, 3, 1, 1]
    assert late.rate_at(10) == 4


def test_training_ignores_the_launchers_mixed_precision(monkeypatch, texts):
    from accelerate.state import AcceleratorState

    def loss():
        AcceleratorState._reset_state()
        recipe = training.Recipe(1, precision="float32")
        return sentences.ReBart("tiny:bart").fit(texts[:8], recipe)["loss"].item()

    exact = loss()
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    assert loss() == exact
