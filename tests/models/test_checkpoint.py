"""Downloads, from a stand-in for huggingface.co."""

import hashlib
import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, errors, hf_api, hf_hub_download

import alharness
from alharness_plugins.augmenters.masked_lm import MaskedLm
from alharness_plugins.models import Sentence
from alharness_plugins.models.encoders.checkpoint import Checkpoint

OLD, NEW = "a" * 40, "b" * 40
WANTED = ["1_Pooling/config.json", "config.json", "model.safetensors"]
UNWANTED = ["modeling.py", "onnx/config.json", "pytorch_model.bin", "tf_model.h5"]


def content(commit, file):
    return f"{file} at {commit}".encode()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0].removeprefix("/api/models")
        if not path.startswith("/some/model"):
            return self.answer(404, {"X-Error-Code": "RepoNotFound"})
        _, kind, revision, file = [*path.removeprefix("/some/model").split("/", 3), "", "", ""][:4]
        commit = self.server.revisions.get(revision or "main")
        if not commit:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if kind == "resolve" and file not in self.server.files:
            return self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        if kind == "resolve":
            body = content(commit, file)
            etag = hashlib.sha1(body).hexdigest()
            return self.answer(200, {"X-Repo-Commit": commit, "ETag": etag}, body)
        bodies = {name: content(commit, name) for name in self.server.files}
        tree = [
            {"type": "file", "path": name, "size": len(x), "oid": hashlib.sha1(x).hexdigest()}
            for name, x in bodies.items()
        ]
        listing = tree if kind == "tree" else {"id": "some/model", "sha": commit}
        return self.answer(200, {}, json.dumps(listing).encode())

    do_HEAD = do_GET  # noqa: N815

    def answer(self, status, headers, body=b""):
        self.server.requests += 1
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.revisions, server.requests = {"main": OLD, "v2": NEW, OLD: OLD, NEW: NEW}, 0
        server.files = WANTED + UNWANTED
        address = f"http://127.0.0.1:{server.server_port}"
        files = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def files_in(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_one_form_of_the_weights_is_downloaded_once_and_no_code(hub):
    folder = Checkpoint("some/model").folder()
    assert files_in(folder) == {name: content(OLD, name) for name in WANTED}
    hub.requests = 0
    assert Checkpoint("some/model").folder() == folder
    assert hub.requests == 0


def test_a_branch_stays_where_it_was_first_found_and_a_revision_pins_another(hub):
    assert Sentence("some/model").weights_digest() == OLD
    hub.revisions["main"] = NEW
    assert Sentence("some/model").weights_digest() == OLD
    for revision in ("v2", NEW):
        assert Sentence("some/model", revision=revision).weights_digest() == NEW
        folder = Checkpoint("some/model", revision).folder()
        assert files_in(folder)["model.safetensors"] == content(NEW, "model.safetensors")


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 5)])
def test_half_a_download_is_mended(hub, damage):
    folder = Checkpoint("some/model").folder()
    whole = files_in(folder)
    damage((folder / "model.safetensors").resolve())
    assert files_in(Checkpoint("some/model").folder()) == whole


def cache_as_a_library_does(*files):
    """It asks for files one by one, and leaves no listing of the others."""
    for file in files:
        with suppress(errors.EntryNotFoundError):
            hf_hub_download("some/model", file)


@pytest.mark.parametrize("more", [[], ["modules.json"]])
@pytest.mark.parametrize("by_alharness", [False, True])
def test_offline_the_cache_is_used_whoever_filled_it(hub, monkeypatch, more, by_alharness):
    hub.files += more
    if by_alharness:
        Checkpoint("some/model").folder()
    else:
        cache_as_a_library_does("modules.json", *WANTED)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.requests = 0
    assert Sentence("some/model").weights_digest() == OLD
    assert list(files_in(Checkpoint("some/model").folder())) == WANTED + more
    assert hub.requests == 0


@pytest.mark.parametrize("cached", [[], ["config.json", "model.safetensors"]])
def test_offline_an_encoder_whose_pooling_may_be_missing_is_refused(hub, monkeypatch, cached):
    hub.files.append("modules.json")
    cache_as_a_library_does(*cached)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(alharness.UsageError, match=r"HF_HUB_OFFLINE is set.*'some/model'"):
        Sentence("some/model").fetch()


def test_offline_a_masked_language_model_needs_no_pooling(hub, monkeypatch):
    cache_as_a_library_does("config.json", "model.safetensors")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    MaskedLm("some/model").fetch()


@pytest.mark.parametrize(
    ("name", "revision", "message"),
    [
        ("some/other", None, "'some/other' is neither a folder nor a model"),
        ("not a name", None, "'not a name' is neither a folder nor a model"),
        ("some/model", "v3", "'some/model' has no revision 'v3'"),
    ],
)
def test_a_wrong_name_gives_one_clear_line(hub, name, revision, message):
    with pytest.raises(alharness.UsageError, match=f"^{message}.*$"):
        Checkpoint(name, revision).folder()


def test_no_network_gives_one_clear_line(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(alharness.UsageError, match=r"^Cannot download 'some/model' from .*$"):
        Checkpoint("some/model").folder()
