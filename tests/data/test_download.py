import hashlib

import pytest

from servers import serving
from tomflow_core.errors import TomflowError
from tomflow_data import sources
from tomflow_data.download import fetch

BODY = b"a,b\n1,2\n"


def pinned(address):
    return sources.PinnedFile(source="s", path="d/a b.csv", sha256=hashlib.sha256(BODY).hexdigest(), url=f"{address}/f")


@pytest.fixture
def own_mirror(tmp_path, monkeypatch):
    (tmp_path / "mirror/s/d").mkdir(parents=True)
    monkeypatch.setenv("TOMFLOW_MIRROR", str(tmp_path / "mirror"))
    return tmp_path / "mirror/s/d/a b.csv"


def test_a_file_that_the_mirror_lacks_is_downloaded(tmp_path, own_mirror):
    with serving(200, BODY) as address:
        assert fetch(pinned(address), tmp_path / "out").read_bytes() == BODY


def test_the_mirror_comes_first(tmp_path, own_mirror):
    own_mirror.write_bytes(BODY)
    with serving(500) as address:
        assert fetch(pinned(address), tmp_path / "out").read_bytes() == BODY


@pytest.mark.parametrize(("status", "message"), [(200, "wrong checksum.*Try again"), (404, "Could not download.*save")])
def test_a_bad_download_is_not_kept(tmp_path, own_mirror, status, message):
    with serving(status, b"other") as address, pytest.raises(TomflowError, match=message):
        fetch(pinned(address), tmp_path / "out")
    assert not (tmp_path / "out/d/a b.csv").exists()


def test_a_wrong_file_in_the_mirror_is_named_and_left_alone(tmp_path, own_mirror):
    own_mirror.write_bytes(b"edited")
    with serving(200, BODY) as address, pytest.raises(TomflowError, match=r"a b\.csv has the wrong checksum"):
        fetch(pinned(address), tmp_path / "out")
    assert own_mirror.read_bytes() == b"edited"


@pytest.mark.parametrize("source", [sources.TOMBENCH, sources.EXPLORETOM, sources.FIGQA, sources.PROOFWRITER])
def test_the_real_files_have_their_pinned_checksums(mirror, tmp_path, source):
    files = sources.pinned_files(source)
    assert files
    for file in files:
        assert (mirror / source.name / file.path).is_file()
        assert fetch(file, tmp_path).is_file()
        assert source.commit in file.url
        assert " " not in file.url
