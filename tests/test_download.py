import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from test_data import IDS, OPENEA

from kgzoo import KgzooError, load_dataset
from kgzoo.zoo.datasets import catalog
from kgzoo.zoo.datasets.download import Remote


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.requests.append(name)
        body, fault = self.server.files[name], self.server.faults.get(name)
        if fault == "page":
            body = b"<html>Rate limit exceeded</html>"
        if fault == "busy" and self.server.requests.count(name) == 1:
            return self.send_error(429)
        self.send_response(404 if fault == "missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:3] if fault == "cut" else body)

    def log_message(self, *_):
        pass


def blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {name: text.encode() for name, text in IDS.items()}
        server.faults, server.requests = {}, []
        pin = {"folder": "owner/repo", "blobs": {name: blob_id(body) for name, body in server.files.items()}}
        monkeypatch.setitem(catalog.PINS, "zh_en", pin)
        monkeypatch.setenv("KGZOO_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_files_are_fetched_once_and_again_only_if_damaged(server):
    assert len(load_dataset("zh_en").test) == 2
    (catalog.cached_folder("zh_en") / "ref_ent_ids").write_text("1\t5\n")
    assert len(load_dataset("zh_en").test) == 2
    assert server.requests == [*IDS, "ref_ent_ids"]


@pytest.mark.parametrize(("fault", "cause"), [("cut", "cut off"), ("page", "checksum"), ("missing", "404")])
def test_a_bad_transfer_is_not_kept_and_a_retry_mends_it(server, fault, cause):
    server.faults["triples_1"] = fault
    with pytest.raises(KgzooError, match=f"Could not download triples_1: .*{cause}"):
        load_dataset("zh_en")
    assert sorted(path.name for path in catalog.cached_folder("zh_en").iterdir()) == [
        "ent_ids_1",
        "ent_ids_2",
    ]
    assert catalog.local_folder("zh_en") is None
    server.faults.clear()
    assert len(load_dataset("zh_en").train) == 1


def test_a_busy_server_is_asked_again(server):
    server.faults["triples_1"] = "busy"
    assert len(load_dataset("zh_en").train) == 1
    assert server.requests.count("triples_1") == 2


def test_openea_archive_is_verified_and_unpacked(server, monkeypatch):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
        for name, text in OPENEA.items():
            zipped.writestr(f"OpenEA_dataset_v2.0/EN_FR_15K_V2/{name}", text)
            zipped.writestr(f"OpenEA_dataset_v2.0/EN_FR_15K_V1/{name}", "another set")
    server.files["archive"] = archive.getvalue()
    checksum = hashlib.sha512(archive.getvalue()).hexdigest()
    monkeypatch.setattr(catalog, "OPENEA", Remote("https://example.org/archive", checksum, "sha512"))
    assert sorted(load_dataset("openea_en_fr_15k_v2").right.entities) == ["a", "b", "c"]


def test_offline_message_says_which_files_go_where(cli):
    message = cli.error("fit", "rrea-semi", "--dataset", "dwy_wd")
    assert str(catalog.cached_folder("dwy_wd")) in message
    assert "KGZOO_DATA" in message
    for file in ("triples_1", "triples_2", "sup_ent_ids", "ref_ent_ids"):
        assert f"data/dbp_wd/{file}" in message


def test_own_folder_comes_before_the_network(server, write, monkeypatch):
    monkeypatch.setenv("KGZOO_DATA", str(write(IDS, "mine/zh_en").parent))
    assert len(load_dataset("zh_en").left) == 4
    assert server.requests == []


@pytest.mark.parametrize("name", ["zh_en", "ja_en", "fr_en", "srprs_en_fr"])
def test_pins_match_the_real_files(real_data, name):
    for file, blob in catalog.PINS[name]["blobs"].items():
        assert Remote("", blob).matches(real_data / name / file)
