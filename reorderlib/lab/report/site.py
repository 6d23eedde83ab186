"""The report: a small site that opens on what we found, and reads with no network.

Every run writes it to `runs/<profile>/`. `reorderlib report DIR` writes a copy to hand out.
"""

import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from reorderlib import storage
from reorderlib.errors import Unavailable
from reorderlib.lab.report import chapters, findings, pages
from reorderlib.lab.report.bundle import Bundle

OVERVIEW = "90_overview.png"


def _write(root: Path, profile: str, folder: Path, *, committed: bool) -> None:
    """Fill an empty folder. With `committed`, notebooks come from `notebooks/`, and private runs are left out."""
    ledger = findings.read(root, profile)
    own = chapters.Run(root, profile, private=not committed)
    judged = chapters.Run(root, ledger.judged, private=False)
    papers = chapters.chapters(ledger, own, judged)
    placed = {part.notebook for paper in papers for part in paper.parts}
    others = [chapters.part(section, [], own, judged) for section in own.sections if section.notebook not in placed]

    if committed:
        executed, note = root / "notebooks", "The notebook as committed, with the outputs of profile quick."
    else:
        executed, note = root / "runs" / profile, f"The notebook as it ran under profile {profile}."
    ran = [section for section in own.sections if (executed / f"{section.notebook}.ipynb").exists()]
    bundle = Bundle(
        root,
        folder,
        profile=profile,
        ledger=ledger,
        papers=papers,
        pages={section.notebook: quote(f"{section.notebook}.html") for section in ran},
        private=not committed and own.command.use_own_text(),
        findings=findings,
    )

    figures = [root / "figures" / name for name in (profile, ledger.judged)]
    notebook_pages = pages.Pages(bundle, [section.notebook for section in ran], figures)
    for section in ran:
        notebook_pages.write(executed / f"{section.notebook}.ipynb", section.title, note)
    for paper in papers:
        bundle.page(paper.page, "paper.html", title=paper.topic, paper=paper, command=own.command)
    numbers = [figures[0] / name for name in ("claims.csv", "scores.csv") if (figures[0] / name).exists()]
    overview = own.drawn.get(OVERVIEW) or judged.drawn.get(OVERVIEW)
    contents = {"ran": ran, "others": others, "numbers": numbers, "overview": overview}
    bundle.page("index.html", "index.html", title="What we found", **contents)


def build(root: Path, profile: str) -> Path:
    """Write the report on everything that has run under a profile, and return its first page."""
    folder = root / "runs" / profile
    with tempfile.TemporaryDirectory() as scratch:  # so that a failure leaves the earlier report whole
        (Path(scratch) / "figures").mkdir()  # even if empty, it replaces the earlier copies
        _write(root, profile, Path(scratch), committed=False)
        for entry in Path(scratch).iterdir():
            with storage.replacing(folder / entry.name) as temporary:
                shutil.move(entry, temporary)
    return folder / "index.html"


def export(root: Path, folder: Path, profile: str | None = None) -> Path:
    """Write a profile's report alone into a new folder; by default, that of the committed figures and notebooks."""
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty; choose a new folder")
    if profile is None and not (root / "figures/full/claims.csv").exists():
        raise Unavailable("there is no figures/full/claims.csv here: give --profile, for the report of a run")
    if profile is not None and profile not in {run.parent.name for run in root.glob("runs/*/[0-9][0-9]_*.ipynb")}:
        raise Unavailable(f"nothing has run as {profile!r} here: `reorderlib run` comes first")
    with storage.replacing(folder.resolve()) as temporary:
        temporary.mkdir()
        _write(root, profile or "full", temporary, committed=profile is None)
    return folder / "index.html"
