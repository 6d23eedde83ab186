"""Tables for readers and per-example records, on disk."""

from reorderlib.lab.tables.layout import arrange
from reorderlib.lab.tables.records import read_records, write_records
from reorderlib.lab.tables.writing import to_csv, to_html, with_intervals, write_table

__all__ = ["arrange", "read_records", "to_csv", "to_html", "with_intervals", "write_records", "write_table"]
