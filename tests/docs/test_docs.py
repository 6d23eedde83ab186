"""The manual is the contract: today's, and the released one, whose code and names are kept in `released/`.

Never edit `released/` to make a test pass, unless CHANGELOG.md gives the upgrade step.
"""

import argparse
import contextlib
import dataclasses
import importlib.util
import inspect
import pkgutil
import re
import shutil
import sys
from pathlib import Path

import manual
import pytest

from reorderlib import data, packaged, sentences
from reorderlib.cli.main import main, parser
from reorderlib.lab import tables
from reorderlib.runner import preflight

ROOT = Path(__file__).parents[2]
TODAY = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
RELEASED = sorted(Path(__file__).with_name("released").glob("*.md"))
PACKAGES = [f"reorderlib{name}" for name in ("", ".sentences", ".shuffle", ".lm", ".words", ".coherence", ".lab")]
[COMMANDS] = [action.choices for action in parser()._actions if isinstance(action, argparse._SubParsersAction)]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def initialised(tmp_path_factory):
    """A workspace with the files that the manual's examples name."""
    root = tmp_path_factory.mktemp("manual")
    main(["init", str(root)])
    (root / "my_module.py").write_text(manual.blocks(read(RELEASED[0].with_name("how-to.md")), "python")[0])
    for name in ("stories.txt", "FILE"):
        shutil.copy(Path(data.__file__).with_name("sample.txt"), root / name)
    return root


@pytest.fixture
def folder(initialised, monkeypatch):
    monkeypatch.chdir(initialised)
    monkeypatch.syspath_prepend(initialised)
    monkeypatch.setattr(preflight, "check_inputs", lambda jobs: [])  # it would download
    yield initialised
    sys.modules.pop("my_module", None)


# Python. How-to pages need stand-ins for their downloads, and today's have tests of their own.


@each([page for page in TODAY + RELEASED if "how-to" not in (page.stem, page.parent.name)])
def test_the_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(manual.blocks(read(page), "python")), {})


def test_the_python_of_the_released_how_to_runs(folder, tmp_path, monkeypatch):
    code = "\n".join(manual.blocks(read(RELEASED[0].with_name("how-to.md")), "python")[1:])
    code = re.sub("rocstories|wsj", "sample", code).replace('"storycloze", "insted-wiki", "summeval"', '"sample-pairs"')
    monkeypatch.chdir(tmp_path)
    stored = sentences.evaluate(sentences.input_order, data.load("sample", "test"))
    stored = stored.assign(dataset="sample", system="marker head (paper)")
    tables.write_records(stored, Path("figures/full/records/10_predictions.parquet"))
    exec(code, names := {})
    assert names["difference"].value == pytest.approx(names["mine"].tau.mean() - stored.tau.mean())
    assert Path("mine.tex").exists()


# Commands


def is_accepted(words):
    """Whether the parser takes a command of ours and, for a run, the planner too. Other programs pass."""
    program, *arguments = ["10" if word == "NN" else word for word in words]
    if (program := Path(program).name) == "run_all.sh":
        if arguments[:1] in (["--setup"], ["--test"], ["--lab"]):
            return f"{arguments[0]})" in read(ROOT / "run_all.sh")
        arguments = ["run", *arguments]
    elif program == "python" and arguments[0] == "-m" and arguments[1].startswith("reorderlib"):
        module, *arguments = arguments[1:]
        if module == "reorderlib.lab.report":
            arguments = ["report", *arguments]
        if not (exists := importlib.util.find_spec(module) is not None) or not arguments:
            return exists
    elif program == "--set":  # running text does not say in which profile
        return any(is_accepted(["reorderlib", "run", "--profile", name, *words]) for name in ("full", "paper", "quick"))
    elif program != "reorderlib":
        return True
    try:
        parser().parse_args(arguments)
    except SystemExit as stop:
        return stop.code == 0  # as for --help
    return arguments[0] != "run" or main([*arguments, "--check"]) == 0


@each(TODAY + RELEASED)
def test_the_commands_are_accepted(page, folder):
    lines = "".join(manual.blocks(read(page), "sh")).replace("\\\n", " ").splitlines()
    mentions = [f"reorderlib {name}" for name in COMMANDS]  # running text names a command without its arguments
    lines += [line for line in manual.quoted_commands(read(page)) if line not in mentions]
    assert not [line for line in dict.fromkeys(lines) if not all(map(is_accepted, manual.commands(line)))]


@pytest.mark.parametrize(
    "line",
    [
        "reorderlib export sample | reorderlib odrer",
        "reorderlib order --beams 2",
        "./run_all.sh 10 --set n_tset=1",
        "--set 10.n_tset=1",
        "python -m reorderlib.lab.gone",
    ],
)
def test_a_wrong_command_would_be_noticed(line, folder):
    assert not all(map(is_accepted, manual.commands(line)))


# Names in tables


def find(name, owners):
    """A dotted name's object and that object's own owner, for each of `owners` that has it."""
    for owner in owners:
        with contextlib.suppress(AttributeError, ImportError, ValueError):
            yield pkgutil.resolve_name(f"{owner}.{name}"), f"{owner}.{name}".rpartition(".")[0]


def takes(function, keyword):
    parameters = inspect.signature(function).parameters
    return keyword in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def unknown_names(text):
    """The names, and keywords of calls, that the first column of a table shows and the product lacks."""
    flags = {flag for command in COMMANDS.values() for flag in command._option_string_actions}
    known = {*data.CORPORA, *data.pairs.PAIR_SETS, *packaged.names(), *COMMANDS, *flags}
    options = {field.name for field in dataclasses.fields(data.readers.Options)}
    options |= set(inspect.signature(tables.arrange).parameters)
    classes = ["reorderlib.words.BagBart"]  # whose methods a table lists; others join as the tables name them
    for heading, cells in manual.tables(text):
        if heading.partition(" ")[0] not in ("Name", "Flag", "Option", "Command"):
            continue
        for cell in cells:
            neighbour = []  # in `stats.bootstrap`, `share`, the second name is in the module of the first
            for span in re.findall(r"`([^`]+)`", cell):
                name = re.match(r"(?:reorderlib[ .]|rl\.)?([^ (=]*)", span)[1]
                if name in known or (heading.startswith("Option") and name in options):
                    continue
                if method := re.fullmatch(r"(?:model|reader|(?=\.))\.?(\w*)", name):
                    name, owners = method[1] or "__call__", classes[::-1]
                else:
                    owners = [*neighbour, *PACKAGES, *classes]
                keywords = re.findall(r"(\w+)=", span)
                matches = find(name, owners)
                found = next((match for match in matches if all(takes(match[0], key) for key in keywords)), None)
                if found is None:
                    yield span
                    continue
                neighbour = [found[1]]
                if inspect.isclass(found[0]):
                    classes.append(f"{found[1]}.{name.rpartition('.')[2]}")
                elif inspect.isclass(pkgutil.resolve_name(found[1])):
                    classes.append(found[1])


@each(TODAY + RELEASED)
def test_the_names_in_tables_exist(page):
    assert not list(unknown_names(read(page)))


def test_a_wrong_name_would_be_noticed():
    wrong = ["stats.gone", ".gone()", "stats.bootstrap(values, gone=1)", "--gone X", "packaged:gone", "gone-corpus"]
    rows = "".join(f"| `stats.share`, `{name}` |\n" for name in wrong)
    assert list(unknown_names(f"| Name |\n|---|\n{rows}")) == wrong


# Links


def broken_links(page):
    for file, anchor in manual.links(read(page)):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in manual.anchors(read(target))):
            yield f"{file}#{anchor}"


@each(TODAY)
def test_links_lead_somewhere(page):
    assert not list(broken_links(page))


def test_a_wrong_link_would_be_noticed(tmp_path):
    links = "[a](#the-cost-of-paper) [b](p.md#times-1) [c](#gone) [d](gone.md)"
    (tmp_path / "p.md").write_text(f"# The cost of `paper`\n## Times\n## Times\n{links}\n")
    assert list(broken_links(tmp_path / "p.md")) == ["#gone", "gone.md#"]
