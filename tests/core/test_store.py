import json
from datetime import UTC, datetime

import pytest

from tomflow_core import store
from tomflow_core.errors import TomflowError


def write(directory, files):
    with store.staging(directory) as staged:
        for name, text in files.items():
            (staged / name).write_text(text)
        empty = {key: {} for key in ("settings", "inputs", "facts", "dropped", "libraries", "hardware")}
        names = dict.fromkeys(("kind", "name", "fingerprint", "version"), "x")
        outputs = store.hash_files(staged)
        manifest = store.Manifest(**names, **empty, outputs=outputs, started=datetime.now(UTC), seconds=0)
        store.commit(staged, directory, manifest)


def test_a_failed_job_leaves_nothing(tmp_path):
    with pytest.raises(TypeError):
        write(tmp_path / "result", {"a": "written", "b": None})
    assert not list(tmp_path.iterdir())


def test_a_result_made_again_keeps_no_old_file(tmp_path):
    write(tmp_path / "result", {"old": "1"})
    write(tmp_path / "result", {"new": "2"})
    assert sorted(path.name for path in (tmp_path / "result").iterdir()) == ["manifest.json", "new"]
    assert list(store.read_intact(tmp_path / "result").outputs) == ["new"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a", "who", "has changed"), ("a", None, "is missing"), ("manifest.json", '{"for', "is damaged")],
)
def test_damage_is_named(tmp_path, name, text, message):
    write(tmp_path / "result", {"a": "whole"})
    path = tmp_path / "result" / name
    path.unlink() if text is None else path.write_text(text)
    with pytest.raises(TomflowError, match=f"{name} {message}.*verify --repair"):
        store.read_intact(tmp_path / "result")


def test_a_later_format_is_not_called_damaged(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(store.NewerFormatError, match="Upgrade"):
        store.read_manifest(tmp_path)
