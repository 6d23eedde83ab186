"""The report's page for each paper: every figure, paired with the claims that it bears on."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from reorderlib.lab.report import reference
from reorderlib.lab.report.findings import Row
from reorderlib.lab.report.gallery import Exhibit, Section

SOURCES: dict[str, dict[str, str]] = yaml.safe_load(Path(__file__).with_name("sources.yml").read_bytes())


@dataclass(frozen=True)
class Panel:
    """A figure beside its claims. Either may be lacking."""

    figure: Exhibit | None
    judged_figure: Exhibit | None  # the one behind the verdicts, where `figure` comes from another run
    claims: list[Row]


@dataclass(frozen=True)
class Part:
    """What one notebook adds to a page."""

    notebook: str
    title: str
    panels: list[Panel]
    tables: list[Exhibit]
    records: list[Path]
    modules: list[str]  # the library's files that it uses
    command: str  # that runs it


@dataclass(frozen=True)
class Chapter:
    """A paper's page. One that a user added to `notebooks/claims/` has no source."""

    name: str
    source: dict[str, str]
    claims: list[Row]
    parts: list[Part]

    @property
    def topic(self) -> str:
        return self.source.get("topic", self.name)

    @property
    def page(self) -> str:
        return "papers/" + re.sub(r"\W+", "-", self.name.lower()) + ".md"


def _panel(name: str, claims: list[Row], own: Section, judged: Section, whole: bool) -> Panel:
    claims = [row for row in claims if row["figure"] == name]
    behind = judged.figures.get(name)
    figure = own.figures.get(name, behind)
    if not claims or figure == behind:
        behind = None
    if figure and not whole:  # its slide is in another paper's talk
        figure = replace(figure, slide="")
    return Panel(figure, behind, claims)


def part(own: Section, judged: Section, claims: list[Row], *, whole: bool = True) -> Part:
    """A notebook's figures from this run or, where it has drawn none, from the judged run.

    Unless `whole`, only those that the claims name.
    """
    figures = list(own.figures or judged.figures) if whole else []
    names = dict.fromkeys(figures + [row["figure"] for row in claims])
    panels = [_panel(name, claims, own, judged, whole) for name in names]
    run = own if own.figures or own.tables else judged
    folders = {exhibit.path.parent for exhibit in [*run.figures.values(), *run.tables]}
    records = sorted(file for folder in folders for file in folder.glob(f"records/{own.notebook[:2]}_*.parquet"))
    return Part(own.notebook, own.title, panels, run.tables, records, reference.used_in(own.code), own.command)


def chapters(rows: list[Row], own: dict[str, Section], judged: dict[str, Section]) -> list[Chapter]:
    """A chapter for each of the four papers, and for any other that the ledger names."""
    found = []
    for name in dict.fromkeys([*SOURCES, *(row["paper"] for row in rows)]):
        source, parts = SOURCES.get(name, {}), []
        claims = [row for row in rows if row["paper"] == name]
        its_own = {number for number in own if number[0] == source.get("series")}
        for number in sorted(its_own | {row["notebook"] for row in claims}):
            deleted = Section(number, f"Notebook {number}")  # claims outlive their notebook
            its_claims = [row for row in claims if row["notebook"] == number]
            sections = own.get(number, deleted), judged.get(number, deleted)
            parts.append(part(*sections, its_claims, whole=number in its_own))
        found.append(Chapter(name, source, claims, parts))
    return found
