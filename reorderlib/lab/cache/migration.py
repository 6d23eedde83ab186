"""Opening the conditions that release 0.1 stored, whose keys came from lists of settings that were written by hand.

`notebooks/migrations/NN.py` has a function for each step of notebook NN. Given the notebook and the step's
arguments, it returns the name (a glob pattern) and the settings under which release 0.1 stored that result, or None.
For a step with several tables it returns a dictionary of these. A file that matches is renamed, and is not changed.
"""

import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reorderlib.errors import Unavailable
from reorderlib.lab.cache import conditions, keys
from reorderlib.storage import file_digest

if TYPE_CHECKING:
    from reorderlib.lab.notebook import Notebook

#: Release 0.1 knew a model by its files, and the packaged ones have changed their format since.
_PACKAGED_THEN = {
    "60e85ac7aa29731e": "bac7d6cfbccbffd6",  # bag-bart
    "81796d4f4e9de54b": "11658fd4423bfcd6",  # rebart
    "ea9ba8ccaf3058d4": "aabb54db9ae2b0e4",  # rebart-base
    "b89e6bdd9763063a": "f0bf69fbef2e16a4",  # rebart-neurips
    "c4a9f7e3bfea7ea5": "6cf88de931ae69de",  # rebart-rocstories
    "2ea93b620c2f8628": "9f0356e019ca6ba1",  # scorer
}


def _path_digest(path: Path) -> str:
    files = [file_digest(file) for file in sorted(path.glob("*.safetensors"))]
    return _PACKAGED_THEN.get(keys.path_digest(path), keys.digest(files))


def describe(settings: Mapping[str, Any]) -> str:
    """Settings as release 0.1 wrote them."""
    return conditions.describe(settings, _path_digest)


def _find(folder: Path, pattern: str, settings: Mapping[str, Any]) -> Path | None:
    described = describe(settings)
    earlier = (file for file in sorted(folder.glob(f"{pattern}.parquet")) if "." not in file.stem)
    return next((file for file in earlier if conditions.read(file).settings == described), None)


def rename(nb: "Notebook", step: str, arguments: Mapping[str, Any], folder: Path, names: Mapping[str, str]) -> None:
    """Give the files in which release 0.1 stored this result their present `names`, which go by table."""
    script = nb.root / f"notebooks/migrations/{nb.number}.py"
    has_earlier = any("." not in file.stem for file in folder.glob(f"{nb.number}_*.parquet"))
    # Those files do not say which precision made them, but the settings of that release's last run do.
    if "setup" in nb.earlier_settings:
        precision = nb.earlier_settings["parameters"].get("precision")
        has_earlier = has_earlier and precision in (None, nb.parameters.get("precision"))
    if not (has_earlier and script.exists() and (earlier_key := runpy.run_path(str(script)).get(step))):
        return
    try:
        wanted = earlier_key(nb, **arguments)
        wanted = wanted if isinstance(wanted, dict) else {"": wanted}
        found = {table: _find(folder, *key) for table, key in wanted.items() if key}
    except Unavailable:  # the old key needs a model that is gone
        return
    if len(found) == len(names) and all(found.values()):
        for table, file in found.items():
            assert file
            file.replace(folder / names[table])
