"""Downloads from a server that the test starts."""

import hashlib
import http.server
import threading

import pytest

from reorderlib.data import downloads
from reorderlib.errors import Unavailable


@pytest.mark.parametrize("refusals", [downloads.RETRIES, downloads.RETRIES + 1])
def test_a_download_is_tried_again_and_then_gives_the_status(refusals, tmp_path, monkeypatch):
    statuses = [429] * refusals + [200]

    class Busy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses.pop(0))
            self.end_headers()
            self.wfile.write(b"text")

    monkeypatch.setenv("REORDERLIB_CACHE", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    with http.server.HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        entry = {"url": f"http://127.0.0.1:{server.server_port}/a", "sha256": hashlib.sha256(b"text").hexdigest()}
        monkeypatch.setitem(downloads.FILES, "toy/a.txt", entry)
        try:
            if refusals > downloads.RETRIES:
                with pytest.raises(Unavailable, match="HTTP status 429"):
                    downloads.fetch("toy/a.txt")
            else:
                assert downloads.fetch("toy/a.txt").read_text() == "text"
        finally:
            server.shutdown()
