"""The scorers against a plain loop that scores one text at a time with full logits, and against minicons.

python benchmarks/scoring.py     (on an idle machine; `pip install minicons` to include it)
"""

import argparse
import contextlib
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

from reorderlib import data, lm, permutations, pretrained
from reorderlib.lm.inference import FrozenLinear
from reorderlib.shuffle import shuffle_test

LOOP_TOKENS = 4096  # at once; all the masked copies of a 250-token text would have 13 GB of logits


def timed(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - start


def matmul_rate() -> float:
    """The best float32 rate of PyTorch's own matrix product and oneDNN's, in FLOP/s."""
    x, weight = torch.randn(1024, 768), torch.randn(3072, 768)
    products = (lambda x: x @ weight.T, FrozenLinear(weight, None, torch.float32))
    return 2 * 1024 * 768 * 3072 / min(timed(product, x)[1] for product in products for _ in range(10))


def plain_loop(name: str, masked: bool) -> Callable[[Sequence[str]], list[float]]:
    model = pretrained.load_model(AutoModelForMaskedLM if masked else AutoModelForCausalLM, name)
    tokenizer = pretrained.load_tokenizer(name)

    def score(text: str) -> float:
        ids = labels = tokenizer(text if masked else tokenizer.bos_token + text, return_tensors="pt").input_ids
        if masked:
            hidden = torch.eye(ids.shape[1], dtype=torch.bool)[1:-1]
            ids, labels = ids.masked_fill(hidden, tokenizer.mask_token_id), ids.masked_fill(~hidden, -100)
        size = max(LOOP_TOKENS // ids.shape[1], 1)
        batches = zip(ids.split(size), labels.split(size), strict=True)
        return -sum(len(x) * model(x, labels=y).loss.item() for x, y in batches) / len(ids)

    return lambda texts: list(map(score, texts))


def minicons_loop(name: str, masked: bool) -> Callable[[Sequence[str]], list[float]]:
    from minicons import scorer

    with pretrained.quiet():
        model = (scorer.MaskedLMScorer if masked else scorer.IncrementalLMScorer)(str(pretrained.locate(name)), "cpu")
    options = {} if masked else {"bos_token": True}
    return lambda texts: [s for k in range(0, len(texts), 8) for s in model.sequence_score(texts[k : k + 8], **options)]


def count_products(scorer: Any) -> list[float]:
    """A list that gathers the operations of every linear layer that runs."""
    operations: list[float] = []
    layers = [*scorer.model.modules(), *getattr(getattr(scorer, "output", None), "chunks", [])]
    for layer in (layer for layer in layers if isinstance(layer, FrozenLinear)):
        layer.register_forward_hook(lambda _, x, y: operations.append(2.0 * y.numel() * x[0].shape[-1]))
    return operations


def compare(
    title: str, name: str, masked: bool, documents: list[data.Document], sizes: list[int], shuffles: int
) -> None:
    kind, options = lm.MaskedScorer if masked else lm.CausalScorer, {"block_size": sizes, "n_shuffles": shuffles}
    scorer, by_id = kind(name), {document.id: document.sentences for document in documents}
    scorer([["Warm up."]])
    operations = count_products(scorer)
    records, ours = timed(shuffle_test, scorer, documents, **options)
    # For each document and block size, the loop scores the original and every draw, repeats included.
    texts, expected = [], []
    for (key, _), rows in records.groupby(["id", "block_size"]):
        drawn = rows.iloc[np.arange(shuffles) % len(rows)]
        texts += [data.render(by_id[key]), *(data.render(permutations.apply(o, by_id[key])) for o in drawn.order)]
        expected += [rows.original.iloc[0], *drawn.shuffled]
    share = sum(operations) / ours / matmul_rate()
    print(f"{title}: {len(texts)} texts, {name}\n  ours: {ours:.1f} s, {share:.0%} of the matrix-multiply rate")
    # minicons is given only the first case of each kind; it shares no work, so the sweep would add nothing.
    for peer, make in {"plain loop": plain_loop, "minicons": minicons_loop}.items():
        if peer == "minicons" and len(sizes) > 1:
            continue
        try:
            loop = make(name, masked)
            loop(["Warm up."])
        except (ImportError, AttributeError) as error:
            print(f"  {peer}: does not run ({error})")
            continue
        scores, theirs = timed(loop, texts)
        gap = np.abs(np.subtract(scores, expected)).max()
        print(f"  {peer}: {theirs:.1f} s; we are {theirs / ours:.2f}x as fast; scores differ by at most {gap:.1e}")
    rough, seconds = timed(shuffle_test, kind(name, precision="auto"), documents, **options)
    gap, same = (rough.shuffled - records.shuffled).abs().max(), (rough.outcome == records.outcome).sum()
    print(f'  precision="auto": {ours / seconds:.2f}x ours; differs by {gap:.1e}; {same}/{len(rough)} outcomes equal')


def few_passes(name: str, sentences: list[str], n_tokens: int, passes: int) -> None:
    """`passes` against a pass for each token, on a text of exactly `n_tokens` tokens."""
    scorer, loop = lm.MaskedScorer(name, passes=passes), plain_loop(name, masked=True)
    [tokens] = pretrained.tokenize(scorer.tokenizer, [data.render(sentences)])
    document = data.split_sentences(scorer.tokenizer.decode(tokens[:n_tokens]))
    scorer([["Warm up."]])
    loop(["Warm up."])
    scored, ours = timed(scorer.token_scores, [document])
    [exact], theirs = timed(loop, [data.render(document)])
    print(f"masked, {passes} passes over one text of {len(scored)} tokens, {name}")
    print(f"  ours: {ours:.1f} s; estimates {scored.log_probability.mean():.3f}")
    print(f"  plain loop: {theirs:.1f} s; we are {theirs / ours:.1f}x as fast; the exact score is {exact:.3f}")
    rough_scorer = lm.MaskedScorer(name, passes=passes, precision="auto")
    rough_scorer([["Warm up."]])
    rough, seconds = timed(rough_scorer.token_scores, [document])
    estimate = rough.log_probability.mean()
    print(f'  precision="auto": {seconds:.1f} s; {theirs / seconds:.1f}x the loop; estimates {estimate:.3f}')


def peak_memory(name: str, seconds: float) -> None:
    """Score one text of 512 tokens in a process of its own. Its passes are all alike, so it may be stopped early."""
    code = f"from reorderlib import lm; assert len(lm.MaskedScorer({name!r}).token_scores([['a' + ' b' * 509]])) == 510"
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run([sys.executable, "-c", code], check=True, timeout=seconds)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"masked, one text of 512 tokens, {name}: peak memory {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["memory", "stories", "sweep", "masked", "passes"])
    parser.add_argument("--causal", default="openai-community/gpt2")
    parser.add_argument("--masked", default="FacebookAI/roberta-base")
    parser.add_argument("--documents", type=int, default=4, help="stories; the costlier cases take a quarter")
    parser.add_argument("--memory-seconds", type=float, default=90, help="when to stop scoring the long text")
    parser.add_argument("--passes", type=int, default=16)
    parser.add_argument("--tokens", type=int, default=250, help="the length of the text that `passes` scores")
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    if "memory" in args.cases:  # first, because a child's peak starts at its parent's
        peak_memory(args.masked, args.memory_seconds)
    print(f"{torch.get_num_threads()} threads, {matmul_rate() / 1e9:.0f} GFLOP/s in float32")
    stories, few = data.cut(data.load("sample"), 5, 5), max(args.documents // 4, 1)
    if "stories" in args.cases:
        compare("causal, five sentences, 20 shuffles", args.causal, False, stories[: args.documents], [1], 20)
    if "sweep" in args.cases:
        pairs = zip(stories[::2], stories[1::2], strict=False)
        tens = [data.Document(a.id, a.sentences + b.sentences) for a, b in pairs]
        compare("causal, ten sentences, k = 1..5", args.causal, False, tens[:few], [1, 2, 3, 4, 5], 20)
    if "masked" in args.cases:
        compare("masked, five sentences, 1 shuffle", args.masked, True, stories[:few], [1], 1)
    if "passes" in args.cases:
        few_passes(args.masked, [s for story in stories for s in story.sentences], args.tokens, args.passes)
