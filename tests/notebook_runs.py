"""Every notebook with its solutions, under `smoke` and a tiny `paper`: from a wheel, outside the checkout, offline."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml
from tiny_paper import tiny_paper

from reorderlib.lab import parameters

ROOT = Path(__file__).parents[1]
#: The third run takes the path of Run All, on which the costly parts come from the committed records.
WITH_STORED = [job.number for job in parameters.read_jobs(ROOT).values() if "stored" in job.defaults]
ARGUMENTS = {
    "smoke": ["--profile", "smoke", "--solutions"],
    "paper": ["--profile", "paper", "--solutions"],
    "stored": ["--profile", "smoke", "--solutions", "--set", "stored=true", *WITH_STORED],
}


class Run(NamedTuple):
    process: subprocess.Popen
    root: Path

    def workspace(self):
        """Its folder, once it has ended well."""
        assert self.process.wait() == 0, (self.root / "run.log").read_text(encoding="utf-8")
        return self.root


def start(folder, profiles):
    site = folder / "site-packages"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=ROOT,
        env=os.environ | {"REORDERLIB_PACK_EDITS": "1"},
        check=True,
    )
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("REORDERLIB_")}
    environment |= {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1", "REORDERLIB_CACHE": str(folder / "cache")}

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment, text=True)

    assert "mon caf" in python("-c", "import reorderlib; print(ascii(reorderlib.__file__))")
    runs = {}
    for profile in profiles:
        python("-m", "reorderlib", "init", profile)
        root = folder / profile
        (root / "notebooks/profiles/paper.yml").write_text(yaml.safe_dump(tiny_paper(ROOT)))
        command = [sys.executable, "-m", "reorderlib", "run", "--jobs", "1", *ARGUMENTS[profile]]
        with (root / "run.log").open("wb") as log:
            runs[profile] = Run(subprocess.Popen(command, cwd=root, env=environment, stdout=log, stderr=log), root)
    return runs
