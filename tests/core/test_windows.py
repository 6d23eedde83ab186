"""Windows' rules, imitated on any system."""

from pathlib import Path

from reorderlib import storage


def test_a_write_succeeds_where_a_held_lock_cannot_be_deleted(tmp_path, monkeypatch):
    def unlink(path, missing_ok=False, real=Path.unlink):
        if path.suffix == ".lock":
            raise PermissionError(13, "The file is being used by another process")
        real(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unlink)
    for text in ("first", "second"):
        storage.write_text(tmp_path / "file.txt", text)
        assert (tmp_path / "file.txt").read_text() == text
