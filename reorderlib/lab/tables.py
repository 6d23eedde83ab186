"""Tables and per-example records on disk. Text in a cell stays text in every format."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import storage
from reorderlib.lab import markup

RECORDS_FORMAT = 1


def _texts(table: pd.DataFrame, escape: Any) -> pd.DataFrame:
    def convert(cell: Any) -> Any:
        return escape(cell) if isinstance(cell, str) else cell

    return table.map(convert).rename(columns=convert)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can run as a spreadsheet's formula."""
    formula = re.compile(r"[=+@\t\r]|-(?![\d.]+( \[[-\d., ]+\])?$)")
    safe = _texts(table, lambda text: f"'{text}" if formula.match(text) else text)
    return str(safe.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def _to_markdown(table: pd.DataFrame) -> str:
    plain = _texts(table, lambda text: re.sub(r"([\\|<>*`$&]|\](?=\())", r"\\\1", " ".join(text.split())))
    cells = plain.astype(object).where(plain.notna(), None)
    # tabulate would read the text "007" as a number.
    texts = [k for k, (_, column) in enumerate(cells.items()) if any(isinstance(cell, str) for cell in column)]
    for k in texts:
        cells.iloc[:, k] = [f"{cell:.4g}" if isinstance(cell, float) else cell for cell in cells.iloc[:, k]]
    return str(cells.to_markdown(index=False, floatfmt=".4g", disable_numparse=texts))


def _to_latex(table: pd.DataFrame) -> str:
    style = _texts(table, lambda text: " ".join(text.split())).style.hide()
    latex = (
        style.format(precision=3, escape="latex", na_rep="").format_index(escape="latex", axis=1).to_latex(hrules=True)
    )
    latex = latex.replace("<", r"\textless{}").replace(">", r"\textgreater{}").replace("|", r"\textbar{}")
    return re.sub(r"^(?=[\[*])", "{}", latex, flags=re.MULTILINE)  # or the line break before would take it as an option


def write_table(table: pd.DataFrame, stem: Path, caption: str) -> None:
    """Write `stem` as .csv, .md and .tex."""
    storage.write_text(Path(f"{stem}.csv"), to_csv(table))
    storage.write_text(Path(f"{stem}.md"), f"{markup.inert(caption)}\n\n{_to_markdown(table)}\n")
    storage.write_text(Path(f"{stem}.tex"), f"% {' '.join(caption.split())}\n{_to_latex(table)}")


def with_intervals(summary: pd.DataFrame, rows: str | list[str], columns: str, digits: int = 3) -> pd.DataFrame:
    """A `stats.summarize` table spread out for reading, with "value [low, high]" in each cell."""
    cells = [f"{r.value:.{digits}f} [{r.low:.{digits}f}, {r.high:.{digits}f}]" for r in summary.itertuples()]
    wide = summary.assign(cell=cells).pivot_table("cell", rows, columns, aggfunc="first", sort=False, fill_value="")
    return wide.rename_axis(columns=None).reset_index()


def write_records(records: pd.DataFrame, file: Path) -> None:
    """Store records with their format version."""
    versioned = records.reset_index(drop=True)
    versioned.attrs = {"format": RECORDS_FORMAT}
    with storage.replacing(file) as temporary:
        versioned.to_parquet(temporary, compression="zstd")


def read_records(file: Path) -> pd.DataFrame:
    """Records that `write_records` stored."""
    records = pd.read_parquet(file)
    if (version := records.attrs.pop("format", None)) not in range(1, RECORDS_FORMAT + 1):
        raise ValueError(f"{file} has format {version}, and this release reads up to {RECORDS_FORMAT}: upgrade it")
    return records
