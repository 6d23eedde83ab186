"""Whether the defaults of `reorderlib train` help, and how long they take. Run it on an idle machine.

python benchmarks/own_corpus.py [--corpus sind] [further options of `reorderlib train`]

It writes 300 documents of a kind that the start was not trained on to a file, and trains on that as a user would.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reorderlib import data, packaged

START = "packaged:rebart-base"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="reddit-tifu")
    parser.add_argument("--documents", type=int, default=300)
    parser.add_argument("--lengths", type=int, nargs=2, default=[4, 8], help="the fewest and the most sentences")
    args, further = parser.parse_known_args()
    if any(args.corpus in stage["plan"]["mix"]["counts"] for stage in packaged.stages(START)):
        parser.error(f"{START} was trained on {args.corpus}")
    documents = data.cut(data.load(args.corpus, "train"), *args.lengths)[: args.documents]

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "my-texts.jsonl"
        lines = [json.dumps({"id": document.id, "sentences": document.sentences}) for document in documents]
        file.write_text("\n".join(lines), encoding="utf-8")
        command = ["train", str(file), "--from", START, "--output", f"{folder}/model", *further]
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "reorderlib", *command], check=True)
        print(f"{len(documents)} documents of {args.corpus} took {(time.monotonic() - started) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
