"""The report's page for each paper: every figure, paired with the claims that it bears on."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from reorderlib.lab import parameters
from reorderlib.lab.report import gallery, reference
from reorderlib.lab.report.findings import Ledger, Row
from reorderlib.lab.report.sources import SOURCES, Source

ANEW = "Compute it anew"


@dataclass(frozen=True)
class Drawn:
    """A figure or a table on disk."""

    path: Path
    caption: str
    slide: str
    commands: dict[str, str]  # by what each does


@dataclass(frozen=True)
class Panel:
    """A figure beside its claims. Either may be lacking."""

    figure: Drawn | None
    judged_figure: Drawn | None  # the one behind the verdicts, where `figure` comes from another run
    claims: list[Row]


@dataclass(frozen=True)
class Part:
    """What one notebook adds to a page."""

    notebook: str
    title: str
    panels: list[Panel]
    tables: list[Drawn]
    records: list[Path]
    modules: list[str]  # the library's files that it uses
    command: str  # that runs it


@dataclass(frozen=True)
class Chapter:
    """A paper's page. One that a user added to `notebooks/claims/` has no source."""

    name: str
    source: Source | None
    claims: list[Row]
    parts: list[Part]

    @property
    def topic(self) -> str:
        return self.source.topic if self.source else self.name

    @property
    def page(self) -> str:
        return "papers/" + re.sub(r"\W+", "-", self.name.lower()) + ".md"


def _command(section: gallery.Section, run: str) -> str:
    return str(section.settings.get("command", f"reorderlib run --profile {shlex.quote(run)} {section.notebook[:2]}"))


def _commands(section: gallery.Section, run: str, of_full: dict[str, str]) -> dict[str, str]:
    """A run that takes stored results only draws. `of_full` has the same notebook's commands under `full`."""
    command, used = _command(section, run), section.settings.get("parameters", {})
    switches = "".join(f" --set {name}=false" for name in ("reuse", "stored") if used.get(name))
    if not switches:
        return {ANEW: command}
    anew = of_full[ANEW] if used.get("stored") and of_full else command + switches
    return {"Redraw it from the stored results": command, ANEW: anew}


class Run:
    """The figures and tables of one profile, by file name. With `private`, runs on a user's own files count too."""

    def __init__(self, root: Path, profile: str, *, private: bool) -> None:
        self.root, self.profile = root, profile
        self.sections = gallery.sections(root, profile, private=private)
        self.drawn: dict[str, Drawn] = {}
        for section, full in zip(self.sections, gallery.sections(root, "full"), strict=True):
            commands = _commands(section, profile, _commands(full, "full", {}) if full.settings else {})
            for exhibit in section.figures + section.tables:
                if (path := root / "figures" / section.folder / exhibit.file).exists():
                    self.drawn[exhibit.file] = Drawn(path, exhibit.caption, exhibit.slide, commands)

    def uses_own_text(self) -> bool:
        """Whether any notebook was given a user's text or files."""
        saved = [section.settings for section in self.sections if section.settings]
        return any(settings.get("private") or parameters.is_private(settings["parameters"]) for settings in saved)

    def of(self, number: str, suffix: str) -> list[str]:
        """The names of one notebook's figures (".png") or tables (".md")."""
        return [name for name in self.drawn if name.startswith(f"{number}_") and name.endswith(suffix)]


def _panel(name: str, claims: list[Row], own: Run, judged: Run) -> Panel:
    behind = judged.drawn.get(name)
    figure = own.drawn.get(name, behind)
    if not claims or (figure and behind and figure.path == behind.path):
        behind = None
    return Panel(figure, behind, claims)


def part(section: gallery.Section, claims: list[Row], own: Run, judged: Run, *, whole: bool = True) -> Part:
    """A notebook's figures from this run or, where it has drawn none, from the judged run.

    Unless `whole`, only those that the claims name.
    """
    number = section.notebook[:2]
    claims = [row for row in claims if row["notebook"] == number]
    figures = (own.of(number, ".png") or judged.of(number, ".png")) if whole else []
    panels = []
    for name in dict.fromkeys(figures + [row["figure"] for row in claims]):
        its_claims = [row for row in claims if row["figure"] == name]
        panel = _panel(name, its_claims, own, judged)
        if panel.figure and not whole:  # its slide is in another paper's talk
            panel = replace(panel, figure=replace(panel.figure, slide=""))
        panels.append(panel)
    run = own if own.of(number, "") else judged
    tables = [run.drawn[name] for name in run.of(number, ".md")]
    folders = {run.drawn[name].path.parent for name in run.of(number, "")}
    records = sorted(file for folder in folders for file in folder.glob(f"records/{number}_*.parquet"))
    modules, command = reference.used_in(section.code), _command(section, own.profile)
    return Part(section.notebook, section.title, panels, tables, records, modules, command)


def chapters(ledger: Ledger, own: Run, judged: Run) -> list[Chapter]:
    """A chapter for each of the four papers, and for any other that the ledger names."""
    found = []
    for name in dict.fromkeys([*SOURCES, *(row["paper"] for row in ledger.rows)]):
        source = SOURCES.get(name)
        claims = [row for row in ledger.rows if row["paper"] == name]
        parts = []
        for section in own.sections:
            its_own = source is not None and section.notebook.startswith(source.series)
            if its_own or any(row["notebook"] == section.notebook[:2] for row in claims):
                parts.append(part(section, claims, own, judged, whole=its_own))
        # Claims outlive a notebook that has been deleted.
        present = {section.notebook[:2] for section in own.sections}
        for number in dict.fromkeys(row["notebook"] for row in claims if row["notebook"] not in present):
            orphans = [row for row in claims if row["notebook"] == number]
            parts.append(Part(number, f"Notebook {number}", [Panel(None, None, orphans)], [], [], [], ""))
        found.append(Chapter(name, source, claims, parts))
    return found
