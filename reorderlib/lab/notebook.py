"""What a notebook leaves behind: figures, tables, records, scores and models."""

import functools
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from filelock import FileLock
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from reorderlib import packaged, progress, storage, terminal
from reorderlib.errors import Unavailable
from reorderlib.lab import models, parameters, plots, settings, tables, workspace
from reorderlib.lab.cache import keys, ranks, step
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
        self.base_profile = os.environ.get(parameters.PROFILE_VARIABLE, self.profile)  # it differs in a named run
        files = self.root.glob(f"notebooks/{number}_*.ipynb")
        defaults = {name: value for file in files for name, value in parameters.read_job(file).defaults.items()}
        self.parameters = {name: namespace[name] for name in defaults}
        self._check_profile(defaults)
        self.earlier_settings = settings.of_last_run(self.root, self.profile, number)
        self._files = {
            name: keys.digest([keys.path_digest(path) for path in paths])
            for name, paths in parameters.own_files(self.parameters).items()
        }
        self.is_private = False
        if parameters.is_private(self.parameters):
            self._keep_private()
        for name in filter(self.parameters.get, parameters.PASTED):
            self.parameters[name] = f"({len(self.parameters[name])} characters)"
        self.results = step.Results(self)
        self._models: dict[str, Any] = {}  # the key of each that it keeps
        self._captions: dict[str, str] = {}
        self._scores = pd.DataFrame(columns=SCORE_COLUMNS)
        self.costly = Costly(self, bool(self.parameters.get("stored")))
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
        if changed and all(self.parameters[name] == defaults[name] for name in changed):
            problem = (
                f"`profile` is {self.profile!r}, but none of that profile's parameters is set. "
                f"Set it back, or use `reorderlib run --profile {self.profile} {self.number}`."
            )
            if settings.read(self.folder, self.number):
                raise ValueError(f"{problem} Going on would overwrite the results in figures/{self.profile}.")
            print(f"Note: {problem}")

    def _keep_private(self) -> None:
        """Paths and ids reach captions, figures and records, so all of them stay out of the committed folder."""
        self.is_private = True
        if self.folder.name == "full":
            self.folder = self.folder.with_name(workspace.PRIVATE)
            print(
                f"Note: this run uses your own files, so it writes to figures/{workspace.PRIVATE}, which git ignores."
            )

    def _settings(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "command": os.environ.get(parameters.COMMAND_VARIABLE, f"reorderlib run {self.number}"),
            "parameters": self.parameters,
            "private": self.is_private,
            "files": self._files,
            "made_with": self.results.made_with,
            "drawn_with": settings.setup(),
            "models": self._models,
            "captions": self._captions,
        }
        if self.folder.name == "full" and self.parameters.get("stored") and self.earlier_settings:
            # The stored records stay as they are, and so does the account of how they were made.
            kept = ("command", "parameters", "made_with", "models")
            found |= {key: self.earlier_settings[key] for key in kept if key in self.earlier_settings}
        return found

    def _write(self, action: Callable[[], None]) -> None:
        if ranks.rank() == 0:
            if self.profile == "full":
                workspace.mark_private(self.root, self.number, self.folder.name == workspace.PRIVATE)
            action()
            settings.write(self.folder, self.number, self._settings())
        ranks.from_first(None)

    def _store(self, records: pd.DataFrame, name: str) -> None:
        tables.write_records(records, workspace.records(self.root, self.folder.name, f"{self.number}_{name}"))

    def _is_borrowed(self, stored: bool) -> bool:
        """Stored records are labelled as such in every profile but `full`, whose own they are."""
        return stored and self.profile != "full"

    def _source(self, stored: bool) -> str:
        base = self.base_profile
        source = f"profile: {base}" if base == self.profile else f"profile: {base}, run {self.profile}"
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
            self.results.count("stored")
            print(f"Note: '{name}' is read from the stored records of the full run, not computed now.")
            return records
        records = compute().reset_index(drop=True)
        self._write(lambda: self._store(records, name))
        return records

    def step(self, function: Any = None, *, tables: Sequence[str] = ()) -> Any:
        """Decorates a function whose result is kept, under a key that comes from its arguments.

        It returns a DataFrame or, under `@nb.step(tables=[...])`, a dictionary of them. If its first parameter is
        `folder`, it saves a model there. Callers omit that, and get a `Model` with `.records` and `.folder`.

        A result is cached for as long as the code stays the same too. Where the notebook's parameter `reuse` is true,
        it is also stored among the records, from which a later run takes it on any computer, whatever the code.
        """
        return self.results.step(function, tables) if function else functools.partial(self.step, tables=tables)

    def condition(
        self, label: Sequence[str], settings: Mapping[str, Any], compute: Callable[[], pd.DataFrame], *, reuse: bool
    ) -> pd.DataFrame:
        """A result with a key of your own making. With `reuse` it is computed again only if `settings` change."""
        return self.results.condition(label, settings, compute, reuse)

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

    def _missing(self, path: Path, number: str, profile: str, options: str = "") -> Unavailable:
        base = self.base_profile if profile == self.profile else profile
        run = f"--profile {base}" if base == profile else f"--profile {base} --name {profile}"
        command = f"reorderlib run {run} {number}{options}"
        return Unavailable(f"{path.relative_to(self.root)} is missing: run notebook {number} first (`{command}`)")

    def read(self, name: str, *, profile: str | None = None) -> pd.DataFrame:
        """Another notebook's records, such as "10_predictions"."""
        number = name.partition("_")[0]
        folder = profile or workspace.figures(self.root, self.profile, number).name
        theirs = settings.read(self.root / "figures" / folder, number)
        self._files |= {f"{number}.{parameter}": digest for parameter, digest in theirs.get("files", {}).items()}
        if folder == workspace.PRIVATE or theirs.get("private"):
            self._keep_private()
        file = workspace.records(self.root, folder, name)
        storage.recover(file.parent)
        if not file.exists():
            raise self._missing(file, number, profile or self.profile)
        return tables.read_records(file)

    def keep_model(self, model: keys.Model | Path, name: str) -> None:
        """Put a model at `runs/<profile>/models/<name>`. Of one that a stored result stands for, note only its key."""
        self._models[name] = keys.plain(model)
        was_private = settings.is_private(self.earlier_settings)

        def keep() -> None:
            if isinstance(model, Path) or model.is_here:
                source = model if isinstance(model, Path) else model.folder
                target = self.root / "runs" / self.profile / "models" / name
                models.keep(source, target, self._models[name], private=self.is_private, was_private=was_private)

        self._write(keep)

    def model(self, name: str, made_by: str) -> keys.Model:
        """A model that notebook `made_by` kept, or a packaged or saved one. Its folder is looked for only on use."""
        if name.startswith(packaged.PREFIX) or Path(name).is_absolute():
            return keys.Model(keys.plain(name), lambda: packaged.folder(name), is_here=True)
        folder = self.root / "runs" / self.profile / "models" / name
        storage.recover(folder.parent)
        key = settings.of_last_run(self.root, self.profile, made_by).get("models", {}).get(name)
        if models.about(folder).get("private") and models.about(folder).get("key") == key:
            self._keep_private()

        def find() -> Path:
            if not folder.exists() or (key and models.about(folder).get("key") != key):
                # With `reuse` that notebook would take its stored results, and train nothing.
                options = " --set reuse=false" if self.parameters.get("reuse") else ""
                raise self._missing(folder, made_by, self.profile, options)
            return folder

        return keys.Model(key or keys.plain(find()), find, arguments={"name": name}, is_here=folder.exists())

    def published(self, table: str) -> pd.DataFrame:
        """The rows of `notebooks/published.csv` that belong to one published table."""
        values = pd.read_csv(self.root / "notebooks/published.csv", dtype={"setting": str})
        if table not in set(values["table"]):
            raise ValueError(f"published.csv has no table {table!r}; it has {', '.join(values['table'].unique())}")
        return values[values["table"] == table].reset_index(drop=True)
