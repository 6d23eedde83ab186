"""The peak memory of `order` and `score` on few documents and on many, with tiny models. For Linux and macOS.

python benchmarks/streaming.py [N ...]
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reorderlib import data

COMMANDS = {"order": ["--shuffled", "--model", "tiny:bart"], "score": ["--model", "scorer"]}
# Run in a process of its own, since a child's peak would start from that of a parent which had loaded torch.
SAVE_SCORER = "from reorderlib import coherence; coherence.CoherenceModel('tiny:bert').save('scorer')"


def write_documents(file: Path, n: int) -> None:
    """The sample stories over and over, each made different by its number, so that no answer can be reused."""
    with file.open("w", encoding="utf-8") as lines:
        for k, story in zip(range(n), itertools.cycle(data.load("sample"))):
            print(json.dumps({"id": f"story-{k}", "sentences": [f"It was day {k}.", *story.sentences]}), file=lines)


def measure(command: str, file: Path) -> tuple[int, float, float]:
    """The number of answers, the peak of resident memory in MB, and the seconds."""
    start = time.monotonic()
    arguments = [sys.executable, "-m", "reorderlib", command, str(file), "--json", *COMMANDS[command]]
    with subprocess.Popen(arguments, cwd=file.parent, stdout=subprocess.PIPE) as process:
        n_answers = sum(1 for _ in process.stdout or ())
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"reorderlib {command} failed")
    peak = usage.ru_maxrss if sys.platform == "darwin" else usage.ru_maxrss * 1024
    return n_answers, peak / 1e6, time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 100_000], metavar="N")
    sizes = parser.parse_args().sizes
    print("| Command | Documents answered | Peak memory (MB) | Seconds |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", SAVE_SCORER], cwd=folder, check=True)
        for command, n in itertools.product(COMMANDS, sizes):
            write_documents(file := Path(folder, "documents.jsonl"), n)
            n_answers, peak, seconds = measure(command, file)
            print(f"| `{command}` | {n_answers:,} | {peak:.0f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
