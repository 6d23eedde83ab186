"""Keeping the results of expensive steps."""

from reorderlib.lab.cache.entries import checkpoint, folder, table

__all__ = ["checkpoint", "folder", "table"]
