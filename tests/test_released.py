"""The two promises: code written against a release keeps working, and what a release stored still opens.

`released.json` describes what has been released. `python tests/test_released.py` adds to it what `docs/api.md`
documents, and never drops or changes an entry.
"""

import importlib
import inspect
import json
import pkgutil
import re
import tempfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

import reorderlib
from reorderlib import coherence, lm, sentences, storage
from reorderlib.lab import cli, profiles
from reorderlib.shuffle.classifier import ShuffleClassifier

FILE = Path(__file__).with_name("released.json")
RELEASED = json.loads(FILE.read_text())
MODELS = {
    "marker": lambda: sentences.ReBart("tiny:bart"),
    "pointer": lambda: sentences.ReBart("tiny:t5", sentences.Settings("pointer", decoder_layers=1)),
    "text-to-text": lambda: sentences.TextToText("tiny:bart"),
    "coherence": lambda: coherence.CoherenceModel("tiny:bert"),
    "classifier": lambda: ShuffleClassifier("tiny:bert"),
    "lstm": lambda: lm.LstmLM(lm.Vocabulary.of([["a", "b", "a", "b"]]), size=4),
}


def parameters(function):
    """As in "a b= * c=": `=` marks a default, and the names after `*` go by keyword only."""
    words = []
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        words.append(stars + p.name + "=" * (p.default is not p.empty))
    return " ".join(words)


def accepts(new, old):
    """Whether every call that fitted the parameters `old` fits `new`."""
    new_names, old_names = ([word.rstrip("=") for word in text.split()] for text in (new, old))
    by_position = old.partition("*")[0].replace("=", "").split()
    required_now, required_then = ({w for w in text.split() if w.isidentifier()} for text in (new, old))
    kept = set(old_names) - {"*"} <= set(new_names)
    return kept and new_names[: len(by_position)] == by_position and required_now <= required_then


def signature(value):
    value = inspect.unwrap(value)
    return "" if inspect.isclass(value) and issubclass(value, Exception) else parameters(value)


def broken(released):
    """The released names, flags and notebook parameters that are gone, or no longer take every call that they took."""
    found, now = [], options()
    for path, old in released["callables"].items():
        try:
            found += [path] * (not accepts(signature(pkgutil.resolve_name(path)), old))
        except (ImportError, AttributeError):
            found.append(path)
    for name, words in released["options"].items():
        found += [f"{name} {word}" for word in words.split() if word not in now.get(name, "").split()]
    return found


def extended(released, manual):
    """`released` with what the manual's code names as well."""
    if lost := broken(released):
        raise SystemExit(f"released.json stays as it is, because these no longer work as released: {', '.join(lost)}")
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))
    named = set(re.findall(r"[\w-]+", code))

    def documented(path):
        *_, owner, name = path.split(".")
        home = pkgutil.resolve_name(path.rpartition(".")[0])
        if inspect.isclass(home):
            return name in named and documented(path.rpartition(".")[0])
        return name in named if hasattr(home, "__path__") else bool(re.search(rf"\b{owner}\.{name}\b", code))

    new = {path: words for path, words in callables().items() if path not in released["callables"] and documented(path)}
    flags = dict(released["options"])
    for name, words in options().items():
        known = flags.get(name, "").split()
        if name in named and (more := [word for word in words.split() if word in named and word not in known]):
            flags[name] = " ".join(known + more)
    return released | {"callables": released["callables"] | new, "options": flags}


def callables():
    found = {}
    for info in pkgutil.walk_packages(reorderlib.__path__, "reorderlib."):
        if info.name.endswith("__main__"):
            continue
        module = importlib.import_module(info.name)
        for name in dir(module):
            value, path = inspect.unwrap(getattr(module, name)), f"{info.name}.{name}"
            home = getattr(value, "__module__", None) or ""
            own = home.startswith("reorderlib") if info.ispkg else home == info.name
            if name.startswith("_") or not own or not (inspect.isfunction(value) or inspect.isclass(value)):
                continue
            found[path] = signature(value)
            for method, function in inspect.getmembers(value, inspect.isroutine) if inspect.isclass(value) else ():
                if not method.startswith("_") and (getattr(function, "__module__", "") or "").startswith("reorderlib"):
                    found[f"{path}.{method}"] = parameters(function)
    return found


def options():
    """Each command's flags, and each notebook's parameters."""
    commands = cli.parser()._subparsers._group_actions[0].choices
    found = {name: [flag for a in parser._actions for flag in a.option_strings] for name, parser in commands.items()}
    jobs = map(profiles.read_job, sorted(FILE.parents[1].glob("notebooks/[0-9]*.ipynb")))
    return {name: " ".join(words) for name, words in (found | {j.number: j.defaults for j in jobs}).items()}


def layout(folder):
    """A saved model without its weights: the settings, and the name and shape of each tensor."""
    tensors = {file.name: load_file(file) for file in sorted(folder.glob("*.safetensors"))}
    shapes = {file: {name: "x".join(map(str, t.shape)) for name, t in held.items()} for file, held in tensors.items()}
    return {"settings": (folder / storage.MODEL_FILE).read_text(), "tensors": shapes}


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("a b= * c=", True),
        ("a= b= d= * c= e=", True),
        ("a b= c=", True),
        ("b= a= * c=", False),
        ("a * b= c=", False),
        ("a b * c=", False),
        ("a b=", False),
        ("a b= * c= d", False),
    ],
)
def test_a_breaking_change_of_parameters_is_noticed(new, fits):
    assert accepts(new, parameters(lambda a, b=1, *, c=2: None)) == fits


def test_released_calls_flags_and_notebook_parameters_still_fit():
    assert broken(RELEASED) == []


@pytest.mark.parametrize(
    "entry",
    [
        {"callables": {"reorderlib.data.gone": ""}},
        {"callables": {"reorderlib.data.render": "sentences separator="}},
        {"options": {"run": "--gone"}},
    ],
)
def test_the_script_does_not_bless_a_break(entry):
    with pytest.raises(SystemExit, match="no longer work as released"):
        extended({"callables": {}, "options": {}} | entry, "")


def test_the_script_adds_only_what_is_documented_and_changes_nothing():
    before = {"callables": {"reorderlib.data.passages": "documents shortest longest"}, "options": {"run": "--set"}}
    after = extended(before, "`data.passages`, `seeds.derive(...)` and `run --check`, but not seeds.generator")
    assert after["callables"] == before["callables"] | {"reorderlib.seeds.derive": "*parts"}
    assert after["options"] == {"run": "--set --check"}


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_in_format_1_opens_with_every_weight(kind, tmp_path):
    """The folder is rebuilt from its released description, with a number of its own in each tensor."""
    model, released, numbers = MODELS[kind](), RELEASED["format 1"][kind], set()
    model.save(tmp_path)  # for transformers' own files: the configuration and the tokenizer
    (tmp_path / storage.MODEL_FILE).write_text(released["settings"])
    for file in tmp_path.glob("*.safetensors"):
        file.unlink()
    for file, shapes in released["tensors"].items():
        tensors = {}
        for name, shape in shapes.items():
            numbers.add(number := 100.0 + len(numbers))
            tensors[name] = torch.full([int(size) for size in shape.split("x")], number)
        save_file(tensors, tmp_path / file, {"format": "pt"})
    opened = type(model).load(tmp_path)
    assert {tensor.mean().item() for tensor in opened.state_dict().values()} == numbers
    assert opened.settings == model.settings


if __name__ == "__main__":
    RELEASED = extended(RELEASED, (FILE.parents[1] / "docs/api.md").read_text(encoding="utf-8"))
    layouts = RELEASED.setdefault(f"format {storage.MODEL_FORMAT}", {})
    for kind in [kind for kind in MODELS if kind not in layouts]:
        with tempfile.TemporaryDirectory() as folder:
            MODELS[kind]().save(folder)
            layouts[kind] = layout(Path(folder))
    FILE.write_text(json.dumps(RELEASED, indent=0) + "\n")
