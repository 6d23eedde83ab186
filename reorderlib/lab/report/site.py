"""The report: a site with our findings, the notebooks and the manual, which reads with no network.

Every run writes it to `runs/<profile>/`. `reorderlib report DIR` writes a copy to hand out.
"""

import logging
import re
import shutil
import tempfile
from pathlib import Path

from markupsafe import Markup

from reorderlib import packaged, storage
from reorderlib.errors import Unavailable
from reorderlib.lab import links, readings, template, toys
from reorderlib.lab.report import chapters, findings, gallery, notebook_pages, reference
from reorderlib.lab.report.stage import Stage

log = logging.getLogger(__name__)


def _manual() -> list[str]:
    """The manual's pages, in the order of the README's table of them. Any others follow."""
    top = packaged.template()
    files = [*sorted(top.glob("docs/**/*.md")), *top.glob("CHANGELOG.md"), *top.glob("CONTRIBUTING.md")]
    listed = re.findall(r"^\| *\[.*?\]\(([^)#]+)", (top / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    places = [file.relative_to(top).as_posix() for file in files]
    return sorted(places, key=lambda place: listed.index(place) if place in listed else len(listed))


def _add_manual(stage: Stage) -> dict[str, list[str]]:
    """The manual, the models' cards and the reference. Returns them as parts of the menu."""
    manual = ["README.md", *_manual()]
    cards = [
        f"reorderlib/packaged/{card.parent.name}/README.md" for card in sorted(packaged.FOLDER.glob("*/README.md"))
    ]
    texts = {place: file for place in [*manual, *cards, "figures/README.md"] if (file := links.ours(place))}
    stage.pages |= set(texts)
    for place, file in texts.items():
        text = file.read_text(encoding="utf-8")
        if not (stage.root / "run_all.sh").exists():
            text = template.without_checkout(text)
        stage.write(place, stage.relinked(text, place))
    modules = reference.modules()
    stage.fill(
        "reference.md", "reference.md", modules={name: reference.entries(name) for name in modules}, docs=modules
    )
    return {"Manual": ["Install and run <README.md>", *manual[1:], "reference.md"], "Packaged models": cards}


def _claims_file(root: Path, paper: str) -> str:
    """The place of the file that defines a paper's claims."""
    files = sorted(root.glob("notebooks/claims/[!._]*.py"))
    its_own = (file for file in files if re.search(rf'Paper\(\s*"{re.escape(paper)}"', file.read_text("utf-8")))
    return next((file.relative_to(root).as_posix() for file in its_own), "")


def _write(root: Path, profile: str, work: Path, folder: Path, *, committed: bool) -> None:
    """Make a new folder. With `committed`, notebooks come from `notebooks/`, and private runs are left out."""
    from reorderlib.lab.report import engine  # Sphinx is slow to load

    ledger = findings.read(root, profile)
    own = gallery.sections(root, profile, private=not committed)
    judged = gallery.sections(root, ledger.judged)
    papers = chapters.chapters(ledger.rows, own, judged)
    placed = {part.notebook for paper in papers for part in paper.parts}
    others = [chapters.part(own[number], judged[number], []) for number in own if own[number].notebook not in placed]

    if committed:
        executed, note = root / "notebooks", "The notebook as committed, with the outputs of profile quick."
    else:
        executed, note = root / "runs" / profile, f"The notebook as it ran under profile {profile}."
    ran = [section for section in own.values() if (executed / f"{section.notebook}.ipynb").exists()]
    stage = Stage(root, work, [profile, ledger.judged])
    menu = {"Findings": [*(paper.page for paper in papers), "more.md", "play.md"]}
    menu["Notebooks"] = [f"notebooks/{section.notebook}.ipynb" for section in ran]
    stage.pages |= {"index.md", *menu["Findings"], *menu["Notebooks"]}
    if (root / "notebooks/published.csv").exists():  # a workspace without our notebooks needs no manual for them
        menu |= _add_manual(stage)
    for section in ran:
        notebook_pages.add(stage, executed / f"{section.notebook}.ipynb", section.title, note)

    playthings = [toys.order_a_story(), toys.decoder(), toys.shuffle_quiz(), toys.beams()]
    shared = {"profile": profile, "ledger": ledger, "findings": findings, "readings": readings}
    shared["toys"] = {toy.kind: Markup(toy._repr_html_()) for toy in playthings}
    for paper in papers:
        stage.fill(paper.page, "paper.md", paper=paper, rules=_claims_file(root, paper.name), **shared)
    stage.fill("more.md", "more.md", parts=others, **shared)
    stage.fill("play.md", "play.md", **shared)
    headlines = findings.headlines(root, ledger.judged)
    stage.fill("index.md", "index.md", papers=papers, headlines=headlines, menu=menu, **shared)

    notices = ["Tiny models on toy text: this run's numbers mean nothing."] if profile == "smoke" else []
    if not committed and any(section.is_private for section in own.values()):
        notices.append("This report includes a run on your own files. Read it before you hand it out.")
    if warnings := engine.build(stage, folder, " ".join(notices)):
        log.warning(warnings.replace(f"{work / 'pages'}/", "").strip())


def build(root: Path, profile: str) -> Path:
    """Write the report on everything that has run under a profile, and return its first page."""
    folder = root / "runs" / profile
    work = folder / ".report"
    with tempfile.TemporaryDirectory() as scratch:  # so that a failure leaves the earlier report whole
        if (work / "unfinished").exists():  # Sphinx would take a half-written page for a whole one
            storage.remove(work)
        storage.write_text(work / "unfinished", "")
        _write(root, profile, work, Path(scratch) / "site", committed=False)
        (work / "unfinished").unlink()
        for entry in (Path(scratch) / "site").iterdir():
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
    with tempfile.TemporaryDirectory() as work, storage.replacing(folder.resolve()) as temporary:
        _write(root, profile or "full", Path(work), temporary, committed=profile is None)
    return folder / "index.html"
