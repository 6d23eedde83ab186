"""Each command and top-level function, beside the plain way to do its work with transformers (`plain.py`).

python benchmarks/commands.py [first] [many] [functions] [beam]    (on an idle machine; docs/benchmarks.md)
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from reorderlib import data, metrics, packaged, permutations, pretrained, seeds
from reorderlib.data.splits import shuffle_of
from reorderlib.own_text import loading

STORY = ["He ate it for lunch.", "Ravi wanted some soup.", "Then he cooked the soup.", "He bought vegetables."]
BAG = ["cat", "the", "mat", "on", "sat", "The", "."]
CORPORA = ("rocstories", "abc", "sind", "movie-plots", "reddit-tifu")
MODELS = {"order": loading.ORDERER, "score": loading.SCORER, "words": loading.WORD_ORDERER}
FUNCTIONS = {"order": "order", "check": "order", "attention": "order", "score": "score", "shuffle_test": "score"}
FUNCTIONS |= {"order_words": "words"}
FOLDER = Path(tempfile.mkdtemp())


def measure(*arguments):
    """Run Python: its seconds, its peak memory in GB, and what it printed."""
    with (FOLDER / "out").open("w+") as out, (FOLDER / "err").open("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 1) or "Traceback" in (FOLDER / "err").read_text():
        raise RuntimeError((FOLDER / "err").read_text())  # 1 is a finding of `check`
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, (FOLDER / "out").read_text()


def plain(task, inputs):
    backbone = pretrained.adapter_record(packaged.folder(MODELS[task]))["backbone"]
    (file := FOLDER / "plain.jsonl").write_text("".join(json.dumps(row) + "\n" for row in inputs))
    return measure(Path(__file__).with_name("plain.py"), task, pretrained.locate(backbone), file)


def command(line, inputs):
    if line.startswith("words"):
        (file := FOLDER / "bags.txt").write_text("".join(" ".join(bag) + "\n" for bag in inputs))
    else:
        (file := FOLDER / "texts.jsonl").write_text("".join(json.dumps({"sentences": text}) + "\n" for text in inputs))
    return measure("-m", "reorderlib", *line.split(), "--json", file)


def texts(n):
    """Test documents of five corpora, cut to between 3 and 10 sentences, in a random order."""
    found = [d for name in CORPORA for d in data.cut(data.load(name, "test"), 3, 10, spread=True)[: n // 4 + 1]]
    return seeds.generator("benchmark").sample(found, n)


def show(title, rows):
    print(f"\n{title}\n\n{pd.DataFrame(rows).to_markdown(index=False, floatfmt='.2f')}", flush=True)


def first(repeats):
    """From the start of Python to its end, on one short text. The peer of `check` loads and runs the orderer alone."""
    ways = {(f"plain {task}", task): lambda task=task, text=None: plain(task, [text]) for task in MODELS}
    for name in ("order", "check", "score", "words"):
        ways[f"reorderlib {name}", FUNCTIONS.get(name, name)] = lambda text, name=name: command(name, [text])
    for name, task in FUNCTIONS.items():
        code = f"import sys, reorderlib as rl; rl.{name}(sys.argv[1])"
        ways[f"rl.{name}", task] = lambda text, code=code: measure("-c", code, " ".join(text))
    runs = {way: [] for way in ways}
    for _ in range(repeats):  # in turns, so that a slow minute falls on all alike
        for (name, task), run in ways.items():
            runs[name, task].append(run(text=BAG if task == "words" else STORY))
    seconds = {way: statistics.median(run[0] for run in found) for way, found in runs.items()}
    rows = []
    for (name, task), taken in seconds.items():
        ratio, memory = taken / seconds[f"plain {task}", task], runs[name, task][-1][1]
        rows.append({"way": name, "seconds": taken, "against plain": ratio, "GB": memory})
    show("The first answer", rows)


def _answers(printed, key):
    return [json.loads(line)[key] for line in printed.splitlines()]


def many(n, n_slow):
    """Seconds for each text, without the start. The slow ways get only the first `n_slow` texts."""
    documents = texts(n)
    drafts = [document.sentences for document in documents]
    shuffles = [shuffle_of(document, 0) for document in documents]
    shuffled = list(map(permutations.apply, shuffles, drafts))
    bags = [sorted(data.tokenize(text[0])) for text in drafts]
    cases = {
        "order": [("order --shuffled", shuffled, n), ("order", drafts, n_slow), ("check", drafts, n_slow)],
        "score": [("score", drafts, n)],
        "words": [("words", bags, n)],
    }
    rows, printed = [], {}
    for task, lines in cases.items():
        short, inputs = [BAG if task == "words" else STORY], lines[0][1][:n_slow]
        seconds, memory, _ = plain(task, inputs)
        peer = (seconds - plain(task, short)[0]) / n_slow
        rows.append({"way": f"plain {task}", "texts": n_slow, "ms a text": 1000 * peer, "speed": 1, "GB": memory})
        for line, inputs, count in lines:
            for way in (f"{line} --precision float32", line):
                seconds, memory, printed[way] = command(way, inputs[:count])
                each = (seconds - command(way, short)[0]) / count
                rows.append({"way": way, "texts": count, "ms a text": 1000 * each, "speed": peer / each, "GB": memory})
    show("Many texts", rows)
    for way in ("order --shuffled --precision float32", "order --shuffled"):
        taus = map(metrics.kendall_tau, _answers(printed[way], "order"), map(permutations.invert, shuffles))
        print(f"{way}: tau {statistics.fmean(taus):.4f}")
    for line, key in {"order --shuffled": "order", "order": "order", "words": "words"}.items():
        exact, rough = (_answers(printed[way], key) for way in (f"{line} --precision float32", line))
        print(f"{line}: {sum(a == b for a, b in zip(exact, rough, strict=True))} of {len(exact)} answers are the same")
    exact, rough = (pd.Series(_answers(printed[way], "score")) for way in ("score --precision float32", "score"))
    print(f"score: differs by {(exact - rough).abs().mean():.4f} on average, {(exact - rough).abs().max():.4f} at most")


def _seconds(function, inputs):
    function(inputs[0])
    start = time.perf_counter()
    for text in inputs:
        function(text)
    return (time.perf_counter() - start) / len(inputs)


def functions(n):
    """A call for each text, once the model is loaded."""
    import plain as peers
    import torch

    import reorderlib as rl

    drafts = [document.sentences for document in texts(n)]
    inputs = {"order": drafts, "score": drafts, "words": [sorted(data.tokenize(text[0])) for text in drafts]}
    peer, rows = {}, []
    for task, model in MODELS.items():
        folder = pretrained.locate(pretrained.adapter_record(packaged.folder(model))["backbone"])
        peer[task] = _seconds(torch.no_grad()(getattr(peers, task)(folder)), inputs[task])
    for name, task in FUNCTIONS.items():
        given = [" ".join(text) for text in drafts] if name == "score" else inputs[task]
        each = _seconds(getattr(rl, name), given)
        plain_each = peer[task] * (21 if name == "shuffle_test" else 1)  # the text and its 20 shuffles
        rows.append({"function": f"rl.{name}", "ms a call": 1000 * each, "speed": plain_each / each})
    show(f"One call at a time, over {n} texts", rows)


def beam(n):
    """One text of ten sentences at a time."""
    tens, model = [d.sentences for d in data.cut(data.load("abc", "test"), 10, 10)[:n]], loading.orderer()
    seconds = {size: _seconds(lambda text, size=size: model([text], size), tens) for size in (1, 4, 16)}
    show("A wide beam", [{"beam": size, "seconds": s, "against greedy": s / seconds[1]} for size, s in seconds.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["first", "many", "functions", "beam"])
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--slow-texts", type=int, default=100, help="how many of them the slow ways get")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    parts = {
        "first": lambda: first(args.repeats),
        "many": lambda: many(args.texts, args.slow_texts),
        "functions": lambda: functions(args.slow_texts // 10),
        "beam": lambda: beam(args.slow_texts // 10),
    }
    for part in args.parts:
        parts[part]()
