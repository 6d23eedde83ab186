"""Per-example records on disk, as Parquet files that carry their format's version."""

from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import storage

RECORDS_FORMAT = 1


def write_records(records: pd.DataFrame, file: Path, **about: Any) -> None:
    """Store records with their format version. Whatever else is said `about` them comes back in `attrs`."""
    versioned = records.reset_index(drop=True)
    versioned.attrs = {"format": RECORDS_FORMAT, **about}
    with storage.replacing(file) as temporary:
        # Records repeat long runs of ids and numbers, which zstd finds only if Parquet has not recoded them.
        # Statistics help to read part of a file, which we never do.
        options = {"compression_level": 15, "use_dictionary": False, "write_statistics": False}
        versioned.to_parquet(temporary, compression="zstd", **options)


def read_records(file: Path) -> pd.DataFrame:
    """Records that `write_records` stored."""
    try:
        records = pd.read_parquet(file)
    except (ValueError, OSError) as error:
        if isinstance(error, FileNotFoundError | PermissionError):
            raise
        raise ValueError(f"{file} is damaged; restore it, or delete it to have it computed again ({error})") from error
    if (version := records.attrs.pop("format", None)) not in range(1, RECORDS_FORMAT + 1):
        raise ValueError(f"{file} has format {version}, and this release reads up to {RECORDS_FORMAT}: upgrade it")
    return records
