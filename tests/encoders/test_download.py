"""Downloads, against a stand-in for the hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from tiny_encoders import tiny_bert, tiny_siglip

from whenabouts.core.errors import WhenaboutsError
from whenabouts.encoders.frames import PretrainedFrames
from whenabouts.encoders.sentences import PretrainedSentences

NAME = "owner/tiny"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        self.wfile.write(self.answer())

    def answer(self):
        if self.path.startswith(f"/api/models/{NAME}/"):
            return self.listing()
        name = self.path.split("/", 5)[-1]  # after /owner/model/resolve/revision/
        self.server.asked.append(name)
        file = self.server.folder / name
        status, fault = 200, ""
        if not self.path.startswith(f"/{NAME}/"):
            status, fault = 404, "RepoNotFound"
        elif name in self.server.refused:
            status = 403
        elif not file.is_file():
            status, fault = 404, "EntryNotFound"
        body = file.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("X-Error-Code", fault)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def listing(self):
        files = sorted(filter(Path.is_file, self.server.folder.iterdir()))
        listed = {"id": NAME, "sha": "a" * 40, "siblings": [{"rfilename": file.name} for file in files]}
        if "/tree/" in self.path:
            listed = [{"type": "file", "path": file.name, "size": file.stat().st_size, "oid": "b"} for file in files]
        self.send_response(200)
        self.end_headers()
        return json.dumps(listed).encode()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.asked, server.refused = tiny_siglip(tmp_path / "served"), [], set()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_using_one_side_fetches_both_and_then_the_network_is_left_alone(hub):
    PretrainedFrames(NAME)
    hub.asked.clear()

    (encoded,) = PretrainedSentences(NAME).encode(["a dog"])
    PretrainedFrames(NAME)

    assert hub.asked == []
    assert np.array_equal(encoded.sentence, PretrainedSentences(str(hub.folder)).encode(["a dog"])[0].sentence)


def test_a_failed_download_is_one_line_and_the_next_try_fetches_the_rest(hub):
    hub.refused = {"model.safetensors"}
    with pytest.raises(WhenaboutsError, match=f"^cannot download encoder {NAME}: [^\n]*connection[^\n]*$"):
        PretrainedSentences(NAME)
    hub.refused, hub.asked = set(), []

    assert PretrainedSentences(NAME).width == 32
    assert set(hub.asked) == {"model.safetensors"}


def test_an_unknown_name(hub):
    with pytest.raises(WhenaboutsError, match="owner/typo: no such folder here or model"):
        PretrainedSentences("owner/typo")


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(hub):
    (hub.folder / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(WhenaboutsError, match="of type 'llama'"):
        PretrainedSentences(NAME)
    assert "model.safetensors" not in hub.asked


def test_a_damaged_cache_names_the_folder_to_delete(hub, tmp_path):
    PretrainedSentences(NAME)
    next(tmp_path.glob("cache/*/snapshots/*/config.json")).write_text("{")
    with pytest.raises(WhenaboutsError, match=r"delete .*models--owner--tiny to download it again"):
        PretrainedSentences(NAME)


@pytest.mark.parametrize("states_its_pooling", [True, False])
def test_a_sentence_models_pooling_is_asked_for_once(hub, tmp_path, states_its_pooling):
    hub.folder = tiny_bert(tmp_path / "bert")
    if states_its_pooling:
        (hub.folder / "1_Pooling").mkdir()
        (hub.folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    first = PretrainedSentences(NAME).pooling
    hub.asked.clear()
    assert (first, PretrainedSentences(NAME).pooling, hub.asked) == ("cls" if states_its_pooling else "mean", first, [])
