import gzip
import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from elmlab.common.errors import InputError
from elmlab.data import limits
from elmlab.data.download import obtain
from elmlab.data.sources import Source, is_obtainable

CONTENT = b"a,b\n" + b"1,2\n" * 20_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        behaviour = self.server.script.pop(0)
        if behaviour == "404":
            return self.send_error(404)
        if behaviour == "silent":
            return time.sleep(1)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"ok": CONTENT, "cut": CONTENT[:999], "wrong": CONTENT[::-1]}[behaviour])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("ELMLAB_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/table.csv"
        server.source, server.script = Source(url=url, sha256=hashlib.sha256(CONTENT).hexdigest()), []
        yield server
        server.shutdown()


@pytest.mark.parametrize("fault", ["404", "cut", "wrong", "silent"])
def test_a_fault_is_retried(server, tmp_path, fault, capsys):
    server.script = [fault, "ok"]
    obtain(server.source, tmp_path / "out", None, retries=1, timeout=0.5)
    assert (tmp_path / "out").read_bytes() == CONTENT
    assert "table.csv: 100%" in capsys.readouterr().out


@pytest.mark.parametrize(("fault", "cause"), [("404", "404"), ("cut", "IncompleteRead"), ("wrong", "checksum")])
def test_a_lasting_fault_is_named_and_leaves_no_file(server, tmp_path, fault, cause):
    server.script = [fault]
    with pytest.raises(InputError, match=f"table.csv.*{cause}"):
        obtain(server.source, tmp_path / "out", None, retries=0)
    assert not list(tmp_path.iterdir())


def test_an_oversized_download_is_refused(server, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    server.script = ["ok"]
    with pytest.raises(InputError, match="larger than the limit"):
        obtain(server.source, tmp_path / "out", None)


@pytest.mark.parametrize(("name", "pack"), [("table.csv", bytes), ("table.csv.gz", gzip.compress)])
def test_the_mirror_comes_first_unless_it_is_damaged(server, tmp_path, name, pack, monkeypatch):
    server.script = ["ok"]
    (tmp_path / name).write_bytes(pack(CONTENT))
    obtain(server.source, tmp_path / "first", str(tmp_path))
    assert server.script == ["ok"]
    (tmp_path / name).write_bytes(pack(CONTENT)[:-20])
    obtain(server.source, tmp_path / "second", str(tmp_path))
    assert server.script == []
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes() == CONTENT
    monkeypatch.setenv("ELMLAB_OFFLINE", "1")
    with pytest.raises(InputError, match=f"{name} is damaged"):
        obtain(server.source, tmp_path / "third", str(tmp_path))


def test_a_source_is_obtainable_only_if_its_host_answers(server, monkeypatch):
    assert is_obtainable(server.source, None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as closed:
        url = f"http://127.0.0.1:{closed.server_port}/table.csv"
    assert not is_obtainable(Source(url=url), None)
    monkeypatch.setenv("ELMLAB_OFFLINE", "1")
    assert not is_obtainable(server.source, None)
