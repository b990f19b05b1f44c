import hashlib
import json
import shutil
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from chat_models import chat_model, tokens
from studies import run
from tomflow_core.hashing import digest, file_digest
from tomflow_core.records import Request
from tomflow_models.encoding import Encoder
from tomflow_models.engine import LocalEngine
from tomflow_models.folders import content_hash
from tomflow_models.settings import InferenceSettings

COMMIT = "a" * 40
SMALL = {"config.json": b"{}", "tokenizer.json": b"{}", "params.json": b"{}", "1_Pooling/config.json": b"{}"}
TWINS = ["consolidated.safetensors", "model.fp16.safetensors", "pytorch_model.bin", "original/model.safetensors"]
INDEX = json.dumps({"weight_map": {"a": "part-1.safetensors", "b": "part-2.safetensors"}}).encode()
WANTED = {
    "single": SMALL | {"model.safetensors": b"w" * 100, "2_Dense/model.safetensors": b"d" * 10},
    "sharded": SMALL | {"model.safetensors.index.json": INDEX, "part-1.safetensors": b"1", "part-2.safetensors": b"22"},
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        files = WANTED["single" if "single" in path else "sharded"] | dict.fromkeys(TWINS, b"t" * 10_000)
        if "/resolve/" in path:
            body = files.get(path.split("/", 5)[5])
        elif "/tree/" in path:
            rows = [
                {"type": "file", "path": k, "size": len(v), "oid": hashlib.sha1(v).hexdigest()}
                for k, v in files.items()
            ]
            body = json.dumps(rows).encode()
        else:
            body = json.dumps({"id": "lab/model", "sha": COMMIT}).encode()
        self.send_response(200 if body else 404)
        headers = {"ETag": hashlib.sha1(body).hexdigest(), "X-Repo-Commit": COMMIT} if body else {}
        for name, value in (headers | {"Content-Length": len(body or b"")}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if body and self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


FETCH = """
import json
from tomflow_models import hub

def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())

found = {}
for name in ("single", "sharded"):
    source = f"lab/{name}"
    described, left = names(hub.described(source, "a" * 40)), hub.preview(source, "main")[1]
    found[name] = described, left, names(hub.download(source, "main")), hub.preview(source, "main")[1]
with open("found.json", "w") as file:
    json.dump(found, file)
"""


def test_one_copy_of_the_weights_is_fetched_and_counted(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        online = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        run(tmp_path, sys.executable, "-c", FETCH, HF_HOME=tmp_path / "hub", **online)
        hub.shutdown()
    found = json.loads((tmp_path / "found.json").read_text())
    for name, size in (("single", 110), ("sharded", 3)):
        small = sorted(path for path in WANTED[name] if path.endswith(".json"))
        assert found[name] == [small, size, sorted(WANTED[name]), 0]


@pytest.fixture
def with_twins(tiny, tmp_path):
    checkpoint = chat_model(tiny, tmp_path / "model", "llama3")
    shutil.copy(checkpoint.base.path / "model.safetensors", checkpoint.base.path / "consolidated.safetensors")
    (checkpoint.base.path / "params.json").write_text("{}")
    return checkpoint


def test_a_folders_hash_still_covers_both_copies_so_that_nothing_is_trained_again(with_twins, tmp_path):
    folder = with_twins.base.path
    assert content_hash(folder, tmp_path / "memo") == digest(
        {path.name: file_digest(path) for path in folder.iterdir()}
    )


WORKER = """#!{python}
import json, os, sys
if "-c" not in sys.argv:
    arguments = json.loads(input())
    print('"0"', flush=True)
    while "calls" not in (message := json.loads(input())):
        print("null", flush=True)
    (call,) = message["calls"]
    with open({record!r}, "w") as file:
        json.dump([arguments, os.listdir(arguments["model"]), call["sampling"]], file)
    print([[{reply}, []]], flush=True)
"""


def test_vllm_is_shown_one_copy_and_told_its_format_and_every_end_token(with_twins, tmp_path, monkeypatch):
    encoder, worker, record = Encoder(with_twins.base.path, "chat"), tmp_path / "python", tmp_path / "record.json"
    worker.write_text(WORKER.format(python=sys.executable, record=str(record), reply=tokens(encoder, " B<|eom|>")))
    worker.chmod(0o755)
    monkeypatch.setenv("TOMFLOW_VLLM_PYTHON", str(worker))
    with closing(LocalEngine(with_twins, InferenceSettings(engine="vllm"))) as engine:
        (reply,) = engine.answer([Request(request_id="r", mode="generate", prompt="Where?", max_tokens=9)])
    arguments, shown, sampling = json.loads(record.read_text())
    assert (reply.text, reply.cut_off) == ("B", False)
    assert (arguments["load_format"], arguments["config_format"]) == ("hf", "hf")
    assert {path.name for path in with_twins.base.path.iterdir()} - set(shown) == {"consolidated.safetensors"}
    assert not Path(arguments["model"]).exists()
    assert sampling["stop_token_ids"] == sorted(tokens(encoder, "</s><|eot|><|eom|>"))
