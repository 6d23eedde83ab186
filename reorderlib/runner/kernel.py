"""Executes one notebook with papermill. The runner starts this, alone or through Accelerate's launcher."""

import json
import os
import sys
import threading
from pathlib import Path

import papermill
from nbclient.output_widget import OutputWidget

from reorderlib.lab.cache import ranks

#: Python would spend two seconds of each notebook searching torch's objects for garbage, while importing and at exit.
_LAUNCH = (
    "import atexit, gc, runpy; gc.set_threshold(50_000); atexit.register(gc.freeze); "
    "runpy.run_module('ipykernel_launcher', run_name='__main__')"
)


def _end_with_the_runner(pipe: int) -> None:
    os.read(pipe, 1)  # the runner holds the other end, and never writes
    os._exit(1)


def main(scratch: Path) -> None:
    """Execute `scratch/input.ipynb` in the current folder, with a kernel of this very interpreter."""
    # On Windows, importing a compiled module can hang while a thread waits on stdin. So the pipe moves aside.
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_end_with_the_runner, args=(pipe,), daemon=True).start()
    own = scratch / f"process{ranks.rank()}"
    (own / "kernels/python3").mkdir(parents=True)
    argv = [sys.executable, "-c", _LAUNCH, "-f", "{connection_file}"]
    kernel = {"argv": argv, "display_name": "Python 3", "language": "python"}
    (own / "kernels/python3/kernel.json").write_text(json.dumps(kernel))
    os.environ["JUPYTER_PATH"] = str(own)
    # nbclient echoes a widget's output to the kernel on the socket where it awaits the cell's reply. Now and then
    # that swallows the wake-up, and the run hangs. Nothing reads the echo, and the output is recorded without it.
    OutputWidget.sync_state = lambda self: None  # type: ignore[method-assign]
    papermill.execute_notebook(
        scratch / "input.ipynb",
        own / "output.ipynb",
        json.loads((scratch / "parameters.json").read_text()),
        kernel_name="python3",
        progress_bar=False,
        start_timeout=300,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
