"""Puts into the wheel what `reorderlib init` copies: the notebooks, the stored results and the manual.

In a git checkout they are packed as they were committed. A notebook that was saved since, or a file that was put
beside it, can hold a user's text. Set REORDERLIB_PACK_EDITS=1 to pack them as they are on disk.
"""

import io
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDERS = ("notebooks", "figures/full", "docs")
FILES = ("figures/README.md", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "NOTICE", "CITATION.cff")


class Template(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":  # the checkout itself serves
            return
        root, template = Path(self.root), Path(self.scratch.name)
        if (root / ".git").exists() and not os.environ.get("REORDERLIB_PACK_EDITS"):
            archive = subprocess.check_output(["git", "archive", "--format=zip", "HEAD", *FOLDERS, *FILES], cwd=root)
            zipfile.ZipFile(io.BytesIO(archive)).extractall(template)
        else:
            for folder in FOLDERS:
                shutil.copytree(root / folder, template / folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
            for file in FILES:
                shutil.copyfile(root / file, template / file)
        build_data["force_include"][str(template)] = "reorderlib/template"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
