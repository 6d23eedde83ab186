"""What a notebook leaves behind: figures, tables, records, scores and models."""

import functools
import importlib.metadata
import json
import logging
import os
import platform
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from filelock import FileLock
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from reorderlib import __version__, packaged, progress, storage, terminal
from reorderlib.errors import Unavailable
from reorderlib.lab import parameters, plots, tables, workspace
from reorderlib.lab.cache import conditions, ranks
from reorderlib.lab.tables import markup

SCORE_COLUMNS = ["task", "dataset", "system", "metric", "value", "low", "high", "n"]


class _Notices(logging.Handler):
    """Prints each of the library's notices once, as ordinary output."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.given: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.given:
            self.given.add(message)
            print(terminal.printable(f"Note: {message}"))


def _setup() -> dict[str, Any]:
    """What, besides the parameters, the results depend on."""
    setup: dict[str, Any] = {name: importlib.metadata.version(name) for name in ("torch", "transformers")}
    setup |= {"reorderlib": __version__, "python": platform.python_version(), "processor": platform.machine()}
    if devices := sys.modules.get("reorderlib.devices"):
        setup |= {"device": devices.device().type, "precision_auto": devices.resolve_precision("auto")}
    return setup


def say(text: str) -> None:
    """Show a computed conclusion as prose."""
    display(Markdown(markup.inert(text)))


class Costly:
    """`nb.costly`: the outputs of the part of a notebook that its parameter `stored` takes from the `full` run."""

    def __init__(self, nb: "Notebook", stored: bool) -> None:
        self.records = functools.partial(nb.records, stored=stored)
        self.figure = functools.partial(nb.figure, stored=stored)
        self.table = functools.partial(nb.table, stored=stored)
        self.scores = functools.partial(nb.scores, stored=stored)


class Notebook:
    """Create it as `Notebook("10", globals())` just below the parameters, which it records."""

    def __init__(self, number: str, namespace: Mapping[str, Any]) -> None:
        self.number, self.profile, self.root = number, namespace["profile"], workspace.root()
        self.folder = self.root / "figures" / self.profile
        files = self.root.glob(f"notebooks/{number}_*.ipynb")
        defaults = {name: value for file in files for name, value in parameters.read_job(file).defaults.items()}
        self._parameters = {name: namespace[name] for name in defaults}
        self._check_profile(defaults)
        if parameters.is_private(self._parameters):
            self._keep_private()
        for name in filter(self._parameters.get, parameters.PASTED):
            self._parameters[name] = f"({len(self._parameters[name])} characters)"
        self._captions: dict[str, str] = {}
        self._scores = pd.DataFrame(columns=SCORE_COLUMNS)
        self.costly = Costly(self, bool(self._parameters.get("stored")))
        plots.use_style()
        log = logging.getLogger("reorderlib")
        log.handlers = [handler for handler in log.handlers if not isinstance(handler, _Notices)] + [_Notices()]
        log.propagate = False

    def _check_profile(self, defaults: dict[str, Any]) -> None:
        """Editing `profile` by hand loads none of its parameters, so small results would replace its own."""
        file = self.root / f"notebooks/profiles/{self.profile}.yml"
        if progress.STATUS_VARIABLE in os.environ or not file.exists():  # the runner has applied it, or there is none
            return
        wanted = parameters.read_profile(file).get(self.number, {})
        changed = [name for name in defaults if wanted.get(name, defaults[name]) != defaults[name]]
        if changed and all(self._parameters[name] == defaults[name] for name in changed):
            problem = (
                f"`profile` is {self.profile!r}, but none of that profile's parameters is set. "
                f"Set it back, or use `reorderlib run --profile {self.profile} {self.number}`."
            )
            if (self.folder / f"{self.number}_settings.json").exists():
                raise ValueError(f"{problem} Going on would overwrite the results in figures/{self.profile}.")
            print(f"Note: {problem}")

    def _keep_private(self) -> None:
        """Paths and ids reach captions, figures and records, so all of them stay out of the committed folder."""
        if self.folder.name == "full":
            self.folder = self.folder.with_name(workspace.PRIVATE)
            print(
                f"Note: this run uses your own files, so it writes to figures/{workspace.PRIVATE}, which git ignores."
            )

    def _write(self, action: Callable[[], None]) -> None:
        if ranks.rank() == 0:
            if self.profile == "full":
                workspace.mark_private(self.root, self.number, self.folder.name == workspace.PRIVATE)
            action()
            settings = {"parameters": self._parameters, "setup": _setup(), "captions": self._captions}
            text = json.dumps(settings, indent=1, default=str)
            storage.write_text(self.folder / f"{self.number}_settings.json", text + "\n")
        ranks.from_first(None)

    def _store(self, records: pd.DataFrame, name: str) -> None:
        tables.write_records(records, workspace.records(self.root, self.folder.name, f"{self.number}_{name}"))

    def _is_borrowed(self, stored: bool) -> bool:
        """Stored records are labelled as such in every profile but `full`, whose own they are."""
        return stored and self.profile != "full"

    def _source(self, stored: bool) -> str:
        base = os.environ.get(parameters.PROFILE_VARIABLE, self.profile)
        source = f"profile: {base}" + f", run {self.profile}" * (base != self.profile)
        if base == "smoke":
            return f"{source} (tiny models on toy text; the numbers mean nothing)"
        return source + (", with stored records of the full run" if self._is_borrowed(stored) else "")

    def figure(self, figure: Figure, name: str, caption: str, *, stored: bool = False) -> None:
        """Stamp a figure with its profile, save it as PNG and PDF, and show it."""
        stem = self.folder / f"{self.number}_{name}"
        figure.text(1, 0, self._source(stored), ha="right", va="top", fontsize=7, color="0.4")
        self._captions[f"{stem.name}.png"] = caption

        def save() -> None:
            for suffix, metadata in ((".png", None), (".pdf", {"CreationDate": None})):
                with storage.replacing(Path(f"{stem}{suffix}")) as temporary:
                    figure.savefig(temporary, dpi=plots.DPI, bbox_inches="tight", metadata=metadata)

        self._write(save)
        plt.close(figure)
        display(Image(filename=f"{stem}.png", metadata={"alt": caption}), Markdown(f"*{markup.inert(caption)}*"))

    def table(self, table: pd.DataFrame, name: str, caption: str, *, stored: bool = False, **emphasis: Any) -> None:
        """Save a table as CSV, Markdown and LaTeX, and show it.

        `best=True, within="dataset"` makes each dataset's best results bold; see `layout.arrange` for the rest.
        """
        stem, caption = self.folder / f"{self.number}_{name}", f"{caption} ({self._source(stored)})"
        table = table.reset_index(drop=not any(table.index.names))
        layout = tables.arrange(table, **emphasis)
        self._captions[f"{stem.name}.md"] = caption
        self._write(lambda: tables.write_table(table, stem, caption, **emphasis))
        display(Markdown(f"*{markup.inert(layout.explain(caption))}*"), HTML(tables.to_html(layout)))

    def scores(self, summary: pd.DataFrame, *, stored: bool = False, **constants: str) -> None:
        """Add headline figures to `scores.csv`. Columns that `summary` lacks, such as `task`, come as keywords."""
        rows = summary.assign(**constants)[SCORE_COLUMNS]
        if self._is_borrowed(stored):
            rows = rows.assign(task=rows["task"] + " (stored full run)")
        rows = pd.concat([self._scores, rows]) if len(self._scores) else rows
        self._scores = rows.drop_duplicates(SCORE_COLUMNS[:4], keep="last")

        def merge() -> None:
            (self.root / "runs").mkdir(exist_ok=True)
            with FileLock(self.root / "runs/scores.lock"):
                self._store(self._scores, "scores")
                parts = map(tables.read_records, sorted(self.folder.glob("records/[!.]*_scores.parquet")))
                storage.write_text(self.folder / "scores.csv", tables.to_csv(pd.concat(parts)))

        self._write(merge)

    def claims(self) -> None:
        """Show the ledger's rows for this notebook. Call it after the notebook's last `records`."""
        from reorderlib.lab.claims import papers  # it loads SciPy's statistics, which many notebooks can do without

        display(Markdown(papers.markdown(papers.ledger(self.root, self.profile, self.number), self.profile)))

    def ledger(self, claims: pd.DataFrame) -> None:
        """Write `claims.csv`."""
        self._write(lambda: storage.write_text(self.folder / "claims.csv", tables.to_csv(claims)))

    def records(self, name: str, compute: Callable[[], pd.DataFrame], *, stored: bool = False) -> pd.DataFrame:
        """Compute and keep per-example records or, with `stored`, take those of the committed `full` run."""
        if stored:
            records = self.read(f"{self.number}_{name}", profile="full")
            print(f"Note: '{name}' is read from the stored records of the full run, not computed now.")
            return records
        records = compute().reset_index(drop=True)
        self._write(lambda: self._store(records, name))
        return records

    def condition(
        self, label: Sequence[str], settings: Mapping[str, Any], compute: Callable[[], pd.DataFrame], *, reuse: bool
    ) -> pd.DataFrame:
        """One piece of a long run. With `reuse` it is stored, and computed again only if `settings` change."""
        if not reuse:
            return compute()
        file = self.folder / "records/conditions" / conditions.file_name(self.number, label)
        described = conditions.describe(settings)
        # A named run also takes what its profile has stored.
        base = self.root / "figures" / os.environ.get(parameters.PROFILE_VARIABLE, self.profile)
        records = conditions.read(file, described)
        if records is None and base != self.folder:
            records = conditions.read(base / file.relative_to(self.folder), described)
        if (records := ranks.from_first(records)) is None:
            records = compute().reset_index(drop=True)
            if ranks.rank() == 0:
                conditions.write(file, described, records)
        return records

    def condition_tables(
        self,
        label: Sequence[str],
        settings: Mapping[str, Any],
        compute: Callable[[], Mapping[str, pd.DataFrame]],
        names: Sequence[str] = ("curve", "tests"),
        *,
        reuse: bool,
    ) -> dict[str, pd.DataFrame]:
        """A condition that leaves several tables. `compute` returns them by their `names`, and runs once at most."""
        computed = functools.cache(compute)

        def table(name: str) -> pd.DataFrame:
            return self.condition([*label, name], settings, lambda: computed()[name], reuse=reuse)

        return {name: table(name) for name in names}

    def _earlier(self, path: Path, number: str, profile: str) -> Path:
        storage.recover(path.parent)
        if not path.exists():
            base = os.environ.get(parameters.PROFILE_VARIABLE, profile) if profile == self.profile else profile
            command = f"reorderlib run --profile {base}" + f" --name {profile}" * (base != profile) + f" {number}"
            if self._parameters.get("reuse") and path.suffix != ".parquet":  # or it would skip the training again
                command += " --set reuse=false"
            raise Unavailable(f"{path.relative_to(self.root)} is missing: run notebook {number} first (`{command}`)")
        return path

    def read(self, name: str, *, profile: str | None = None) -> pd.DataFrame:
        """Another notebook's records, such as "10_predictions"."""
        number = name.partition("_")[0]
        folder = profile or workspace.figures(self.root, self.profile, number).name
        if folder == workspace.PRIVATE:
            self._keep_private()
        file = workspace.records(self.root, folder, name)
        return tables.read_records(self._earlier(file, number, profile or self.profile))

    def keep_model(self, folder: Path, name: str) -> None:
        """Put a saved model at `runs/<profile>/models/<name>`."""

        def link(source: str, target: str) -> None:
            try:
                os.link(source, target)  # no second copy of the weights, where the file system allows it
            except OSError:
                shutil.copy2(source, target)

        def copy() -> None:
            with storage.replacing(self.root / "runs" / self.profile / "models" / name) as temporary:
                shutil.copytree(folder, temporary, copy_function=link)

        self._write(copy)

    def model(self, name: str, made_by: str) -> Path:
        """The folder of a model that notebook `made_by` kept, or of a packaged one."""
        if name.startswith(packaged.PREFIX):
            return packaged.folder(name)
        return self._earlier(self.root / "runs" / self.profile / "models" / name, made_by, self.profile)

    def published(self, table: str) -> pd.DataFrame:
        """The rows of `notebooks/published.csv` that belong to one published table."""
        values = pd.read_csv(self.root / "notebooks/published.csv", dtype={"setting": str})
        if table not in set(values["table"]):
            raise ValueError(f"published.csv has no table {table!r}; it has {', '.join(values['table'].unique())}")
        return values[values["table"] == table].reset_index(drop=True)
