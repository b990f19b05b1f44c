import json
import shutil
from dataclasses import replace

import pytest

import references
from tomflow_core.records import Request
from tomflow_models.cache import CachedEngine
from tomflow_models.engine import LocalEngine
from tomflow_models.folders import content_hash
from tomflow_models.settings import Checkpoint, InferenceSettings, Weights
from tomflow_models.tiny import build_tiny_model

REQUEST = Request(request_id="a", mode="generate", prompt="Where is the box?", max_tokens=3)


@pytest.fixture
def computed(tmp_path):
    def count(checkpoint, *requests, known=(), **settings):
        engine = CachedEngine(LocalEngine(checkpoint, InferenceSettings(**settings)), tmp_path / "cache", known)
        assert [reply.request_id for reply in engine.answer(requests)] == [request.request_id for request in requests]
        return engine.computed

    return count


def at(folder, **settings):
    return Checkpoint(Weights(folder, content_hash(folder, folder.parent / "hashes")), **settings)


def test_only_new_requests_are_computed(tiny, computed):
    renamed = REQUEST.model_copy(update={"request_id": "b"})
    new = REQUEST.model_copy(update={"request_id": "c", "prompt": "And?"})
    assert computed(tiny, REQUEST, renamed) == 1
    assert computed(tiny, new, renamed, REQUEST, batch_tokens=64) == 1


def test_new_weights_at_the_same_path_miss(tmp_path, computed):
    counts = []
    for seed in (0, 0, 1):
        build_tiny_model(tmp_path / "model", seed)
        counts.append(computed(at(tmp_path / "model"), REQUEST))
    assert counts == [1, 0, 1]


def test_a_new_template_misses(tiny, tmp_path, computed):
    folder = shutil.copytree(tiny.base.path, tmp_path / "model")
    chat = Checkpoint(Weights(folder, "the same"), format="chat")
    assert [computed(replace(chat, format="plain"), REQUEST), computed(chat, REQUEST)] == [1, 1]
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"chat_template": "Q: {{ messages[0].content }}"}))
    assert computed(chat, REQUEST) == 1


@pytest.mark.parametrize("change", [{"max_tokens": 4}, {"stop": ["."]}])
def test_new_sampling_settings_miss(tiny, computed, change):
    assert [computed(tiny, REQUEST), computed(tiny, REQUEST.model_copy(update=change))] == [1, 1]


def test_another_adapter_dtype_engine_or_version_has_another_key(tiny, tmp_path):
    default = InferenceSettings()
    engines = [
        LocalEngine(tiny, default),
        LocalEngine(tiny, default, version="2"),
        LocalEngine(tiny, InferenceSettings(engine="vllm")),
        LocalEngine(replace(tiny, dtype="bfloat16"), default),
        *(LocalEngine(references.with_random_adapter(tiny, tmp_path, seed), default) for seed in (1, 2)),
    ]
    assert len({engine.key(REQUEST) for engine in engines}) == len(engines)


def test_a_line_torn_by_a_kill_is_computed_again(tiny, tmp_path, computed):
    requests = [REQUEST.model_copy(update={"request_id": text, "prompt": text}) for text in "abc"]
    computed(tiny, *requests)
    (path,) = (tmp_path / "cache").iterdir()
    path.write_bytes(path.read_bytes()[:-20])
    assert computed(tiny, *requests) == 1


def test_stored_replies_are_reproduced_exactly_without_the_model(tiny, tmp_path):
    """On a GPU, computing them again in other batches could give other text."""
    folder = shutil.copytree(tiny.base.path, tmp_path / "model")
    checkpoint = at(folder)
    stored = list(LocalEngine(checkpoint, InferenceSettings()).answer([REQUEST]))
    (folder / "model.safetensors").unlink()
    engine = CachedEngine(LocalEngine(checkpoint, InferenceSettings()), tmp_path / "empty", known=stored)
    assert list(engine.answer([REQUEST])) == stored
