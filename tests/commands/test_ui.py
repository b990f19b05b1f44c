"""`tomflow ui`, on loopback."""

import re
import shutil
import socket
import urllib.request
from contextlib import suppress

import pytest

from perf.browsing import new_page
from studies import CHECKOUT, running
from tomflow.commands.ui import serve_ui
from tomflow_core.errors import TomflowError
from tomflow_report.runs import CheckpointRun


def test_a_busy_port_is_named_with_a_free_one(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(TomflowError, match=f"Port {port} is in use") as refusal:
            serve_ui(port)
        socket.create_server(("127.0.0.1", int(re.search(r"--port (\d+)", str(refusal.value))[1]))).close()


@pytest.mark.browser
def test_the_address_opens_on_the_runs_of_the_study(tmp_path, monkeypatch):
    from tomflow_report.tracking import flushed_once, sync

    def answers():
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).status == 200
        return False

    (study := tmp_path / "study").mkdir()
    shutil.copy(CHECKOUT / "studies/smoke.yaml", study / "params.yaml")
    monkeypatch.chdir(study)
    with flushed_once(study / "mlflow.db"):
        for name in ("before", "smoke", "after"):
            sync(f"sqlite:///{study}/mlflow.db", name, [CheckpointRun(f"{name}.base", name, None, {}, {})])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running(study, "tomflow", "ui", "--port", port) as server, new_page() as page:
        server.until(answers, every=0.5)
        (address,) = re.findall(r"http://127\.0\.0\.1\S+", server.output)
        page.route(lambda url: not url.startswith(f"http://127.0.0.1:{port}/"), lambda route: route.abort())
        page.route("**/mlflow/assistant/**", lambda route: route.abort())  # It would look for a model server.
        page.goto(address)
        page.get_by_role("link", name="smoke.base").wait_for(timeout=180_000)
        assert "first trace" not in page.inner_text("body")
