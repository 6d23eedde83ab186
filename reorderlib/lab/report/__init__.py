"""The report: a small site that opens on what we found, and reads with no network."""
