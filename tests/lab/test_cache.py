import concurrent.futures
import errno
import importlib
import logging
import sys
import time

import pandas as pd
import pytest

from reorderlib import devices, storage
from reorderlib.lab import cache, tables
from reorderlib.lab.cache import entries, fingerprint
from reorderlib.training import Recipe

CELL = """
@cache.table
def step(recipe, file):
    print("computed")
    return pd.DataFrame({"x": [helper(recipe.steps)]})  # a comment

def helper(x):
    return [x * scale for _ in range(1)][0]

scale = 2
"""


def step_from(source):
    """The cached function, defined as a notebook would define it."""
    namespace = {"__name__": "__main__", "cache": cache, "pd": pd}
    exec(source, namespace)
    return namespace["step"]


@pytest.mark.parametrize(
    ("edit", "recipe", "content", "recomputed"),
    [
        (("a comment", "other words"), Recipe(3), "a", False),
        (("", ""), Recipe(3, learning_rate=0.1), "a", True),
        (("", ""), Recipe(3), "changed", True),
        (("scale = 2", "scale = 3"), Recipe(3), "a", True),
        (("x * scale", "x + scale"), Recipe(3), "a", True),
    ],
    ids=["a comment", "a setting", "a file", "a global", "a helper"],
)
def test_what_misses_the_cache(workspace, capsys, edit, recipe, content, recomputed):
    (file := workspace / "input").write_text("a")
    assert step_from(CELL)(Recipe(3), file).x[0] == 6
    file.write_text(content)
    step_from(CELL.replace(*edit))(recipe, file=file)
    assert capsys.readouterr().out.count("computed") == 1 + recomputed


CLASS = """
import enum, typing
class Side(enum.Enum):
    LEFT = 1
class Point(typing.NamedTuple):
    x: int = 4
class Rule:
    _weight = 2
    @staticmethod
    def first(): return 10
    @classmethod
    def second(cls): return 20
    @property
    def third(self): return 30
def step(): return Rule, Side, Point
"""


@pytest.mark.parametrize("number", ["1\n", "4", "2\n", "10", "20", "30"])
def test_every_part_of_a_class_is_in_the_key(number):
    keys = [fingerprint.fingerprint(step_from(text)) for text in (CLASS, CLASS, CLASS.replace(number, f"9{number}"))]
    assert keys[0] == keys[1] != keys[2]


def test_tables_with_repeated_labels_are_told_apart():
    tables = [pd.DataFrame([[x, 2], [3, 4]], index=[0, 0], columns=["a", "a"]) for x in (1, 1, 5)]
    for same, equal, other in (tables, [table.iloc[:, 0] for table in tables]):
        assert fingerprint.fingerprint(same) == fingerprint.fingerprint(equal) != fingerprint.fingerprint(other)


@pytest.mark.parametrize("statement", ["import own_outer", "from own_outer import inner"])
def test_the_key_follows_imports_and_reloads_but_not_comments_or_unloaded_edits(tmp_path, monkeypatch, statement):
    (tmp_path / "own_outer.py").write_text("import own_inner as inner")
    (file := tmp_path / "own_inner.py").write_text("x = 1")
    monkeypatch.syspath_prepend(tmp_path)
    inner = importlib.import_module("own_inner")
    step = step_from(f"def step():\n    {statement}")
    before = fingerprint.fingerprint(step)
    file.write_text('"""Words."""\nx=1  # why')
    importlib.reload(inner)
    file_only = fingerprint.fingerprint(step)
    file.write_text("x = 22")
    assert before == file_only == fingerprint.fingerprint(step)
    importlib.reload(inner)
    assert fingerprint.fingerprint(step) != before
    del sys.modules["own_inner"]


def test_a_package_imported_inside_counts_with_its_lazy_parts():
    step = step_from("def step():\n    from reorderlib import lm")
    assert "reorderlib.lm.causal" in set(fingerprint._imported_inside(step.__code__))


@pytest.mark.parametrize("paper", ["coherence", "sentences", "shuffle", "words", "lm"])
def test_editing_a_reader_retrains_no_model(paper):
    # The benchmark is no model. It reads test sets, and the package's front page names it.
    benchmark = {"reorderlib.coherence", "reorderlib.coherence.benchmarking", "reorderlib.coherence.test_sets"}
    reached = fingerprint._code_reached(*set(fingerprint._whole(f"reorderlib.{paper}")) - benchmark)
    assert "reorderlib.checks" in reached
    assert not [module for module in reached if module.startswith("reorderlib.data.readers")]


def test_a_step_that_takes_a_checkpoint_does_not_depend_on_the_whole_library():
    assert "reorderlib" not in fingerprint._code_reached(cache.checkpoint.__module__)


def test_what_cannot_be_fingerprinted_is_refused():
    with pytest.raises(TypeError, match="could not notice"):
        fingerprint.fingerprint(object())


def test_a_truncated_entry_is_made_again(workspace, caplog):
    step, file = step_from(CELL), workspace / "notebooks/profiles/quick.yml"
    step(Recipe(3), file)
    [stored] = workspace.glob("runs/cache/*/table.parquet")
    stored.write_bytes(stored.read_bytes()[:50])
    assert step(Recipe(3), file).x[0] == 6
    assert "damaged" in caplog.text


def test_an_interrupted_step_finds_its_checkpoint_and_notices_are_repeated(workspace, caplog):
    @cache.folder
    def train(folder):
        if not (folder / entries.CHECKPOINT).exists():
            (folder / entries.CHECKPOINT).touch()
            (folder / "half-written").touch()
            raise KeyboardInterrupt
        logging.getLogger("reorderlib.part").warning("shortened")
        (folder / "result").touch()

    with pytest.raises(KeyboardInterrupt):
        train()
    assert {file.name for file in train().iterdir()} == {"result", "entry.json"}
    train()
    assert caplog.text.count("shortened") == 2


def test_two_at_once_compute_once(workspace):
    @cache.table
    def slow():
        time.sleep(0.2)
        return pd.DataFrame({"when": [time.time_ns()]})

    with concurrent.futures.ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: slow(), range(2))
    assert first.equals(second)


def test_a_full_disk_leaves_the_earlier_result_whole(tmp_path, monkeypatch):
    def full(self, path, **options):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    tables.write_records(earlier := pd.DataFrame({"x": [1]}), tmp_path / "records")
    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    with pytest.raises(OSError, match="No space"):
        tables.write_records(pd.DataFrame({"x": [2]}), tmp_path / "records")
    assert tables.read_records(tmp_path / "records").equals(earlier)
    assert [file.name for file in tmp_path.iterdir()] == ["records"]


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with storage.replacing(tmp_path / "model") as folder:
            folder.mkdir()
            (folder / name).touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "new"]


def test_text_stays_text_in_every_table_format(tmp_path):
    table = pd.DataFrame({"a_b": ["=1+1", "<b>$5 | 10%</b>", "-0.1 [-0.2, 0.0]"], "x": [-1.5, 2, None]})
    tables.write_table(table, tmp_path / "t", "Caption")
    assert pd.read_csv(tmp_path / "t.csv").a_b.tolist() == ["'=1+1", "<b>$5 | 10%</b>", "-0.1 [-0.2, 0.0]"]
    assert r"\<b\>\$5 \| 10%\</b\>" in (tmp_path / "t.md").read_text()
    assert all(escaped in (tmp_path / "t.tex").read_text() for escaped in (r"a\_b", r"\$5", r"10\%"))


def test_a_table_too_finds_its_checkpoint(workspace):
    @cache.table
    def train():
        if not cache.checkpoint().exists():
            cache.checkpoint().write_text("halfway")
            raise KeyboardInterrupt
        return pd.DataFrame({"resumed": [cache.checkpoint().read_text()]})

    with pytest.raises(KeyboardInterrupt):
        train()
    assert train().resumed[0] == "halfway"
    with pytest.raises(ValueError, match="only inside"):
        cache.checkpoint()


def test_a_result_that_was_cached_on_other_hardware_says_so(workspace, monkeypatch, caplog):
    compute = cache.table(lambda: pd.DataFrame({"x": [1]}))
    compute(), compute()
    assert not caplog.text
    monkeypatch.setattr(devices, "kind", lambda: "another device")
    compute()
    assert "are used on another device" in caplog.text


@pytest.mark.parametrize(("folder", "is_installed"), [("my-packages", False), ("site-packages", True)])
def test_only_python_s_own_folders_hold_installed_packages(folder, is_installed):
    assert fingerprint._is_installed("mine", f"/home/{folder}/mine.py") == is_installed
