import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import chdir, suppress

import psutil
import pytest

from every_step import STUDY, write_study
from studies import environment, load_study, new_study, run
from tomflow.runtime import fork_server
from tomflow.runtime.handover import ADDRESS
from tomflow.runtime.planning import make_plan
from tomflow_models import device_files

SERVER = """
import json, os, signal, sys, time
from tomflow.runtime import fork_server

def main():
    what = sys.argv[2]
    if what == "tell":
        print(json.dumps([os.getppid(), os.getcwd(), os.environ.get("GIVEN"), os.environ.get("OWN"), input()]))
        sys.exit(3)
    if what == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    try:
        print(os.getpid(), flush=True)
        input()
    except KeyboardInterrupt:
        sys.exit(7)

fork_server.serve(int(sys.argv[1]), main, {"broken": ["no_such_module"], "slow": ["slow"]})
"""


class Server:
    def __init__(self, folder):
        self.address = f"tomflow-test-{uuid.uuid4().hex}"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"\0{self.address}")
            listener.listen()
            self.process = subprocess.Popen(
                [sys.executable, "-c", SERVER, str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=environment(OWN="server's", OMP_NUM_THREADS=1),
                process_group=0,
                cwd=folder,
            )

    def hand(self, what, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        variables = environment(**{ADDRESS: self.address, "GIVEN": "job's"})
        command = [sys.executable, "-m", "tomflow", "job", what]
        return subprocess.Popen(command, env=variables, text=True, process_group=self.process.pid, **pipes, **options)


@pytest.fixture
def server(tmp_path):
    started = Server(tmp_path)
    yield started
    with suppress(ProcessLookupError):
        os.killpg(started.process.pid, signal.SIGKILL)
    started.process.communicate()


def test_a_fork_has_the_commands_streams_folder_variables_and_status(server, tmp_path):
    command = server.hand("tell", cwd=tmp_path)
    assert json.loads(command.communicate("typed\n")[0]) == [server.process.pid, str(tmp_path), "job's", None, "typed"]
    assert command.returncode == 3


def test_a_command_and_its_fork_end_together(server):
    killed = server.hand("die")
    assert "killed by signal 9" in killed.communicate()[1]
    assert killed.returncode == 137

    command, other = server.hand("wait"), server.hand("wait")
    fork = psutil.Process(int(command.stdout.readline()))
    other.stdout.readline()
    command.kill()
    command.communicate()
    fork.wait(timeout=60)
    os.killpg(server.process.pid, signal.SIGINT)
    assert other.wait(timeout=60) == 7


def test_the_jobs_of_a_run_that_was_killed_go_on_and_then_the_server_ends(server):
    command = server.hand("wait")
    command.stdout.readline()
    server.process.stdin.close()
    server.process.stdin = None
    while psutil.Process(server.process.pid).net_connections("unix")[1:]:
        time.sleep(0.01)
    assert "Missing option '--log'" in server.hand("tell").communicate()[1]  # It has run by itself.
    command.communicate("\n")
    assert (command.returncode, server.process.wait(timeout=60)) == (0, 0)


def test_a_job_that_is_interrupted_while_the_server_imports_never_runs(server, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, time\nopen('importing', 'w')\nwhile not os.path.exists('go'):\n    time.sleep(0.01)\n"
    )
    command = server.hand("a.slow/0/manifest.json")
    while not (tmp_path / "importing").exists():
        time.sleep(0.01)
    os.killpg(server.process.pid, signal.SIGINT)
    assert command.wait(timeout=60) == 130
    (tmp_path / "go").touch()
    assert command.communicate()[0] == ""


def test_a_job_whose_server_is_killed_is_not_run_again(server):
    command = server.hand("wait")
    command.stdout.readline()
    server.process.kill()
    assert "the run's fork server was killed" in command.communicate("\n")[1]


@pytest.mark.lengthy
def test_a_setup_script_that_reads_its_input_does_not_stall_the_server(tmp_path):
    study = new_study(tmp_path / "study")
    (study / "setup.sh").write_text("cat >/dev/null")
    assert "WARNING" not in run(study, "snakemake", "data", TOMFLOW_SETUP=study / "setup.sh").stdout


def test_after_an_import_fails_new_commands_run_by_themselves_and_the_others_go_on(server):
    command = server.hand("wait")
    command.stdout.readline()
    assert "Missing option '--log'" in server.hand("a.broken/0/manifest.json").communicate()[1]
    command.communicate("\n")
    assert (command.returncode, server.process.wait(timeout=60)) == (0, 1)


def modules_for(plan, submitting):
    return sorted(set().union(*fork_server.imports_for(plan.pending(), submitting=submitting).values()))


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    write_study(folder := tmp_path_factory.mktemp("forked") / "study")
    with chdir(folder):
        yield make_plan(load_study(STUDY))


@pytest.mark.lengthy
def test_what_every_step_imports_can_be_forked_but_a_pool_of_threads_cannot(plan, tmp_path):
    modules = [
        *modules_for(plan, submitting=False),
        *(job.step.module for job in plan.jobs.values()),
    ]
    code = f"""
from tomflow.runtime.fork_server import preload
preload({modules})
print("fit to fork")
import polars
polars.Series([2, 1]).to_frame().sort("")
preload([])
"""
    done = run(tmp_path, sys.executable, "-c", code, check=False, OMP_NUM_THREADS=1)
    assert "fit to fork" in done.stdout
    assert "so jobs cannot be forked" in done.stdout


def test_torch_is_not_imported_beside_a_gpu_or_on_a_login_node(plan, tmp_path, monkeypatch):
    monkeypatch.setattr(device_files, "_DEVICE_FILES", [tmp_path / "driver"])
    assert "peft" in modules_for(plan, submitting=False)
    (tmp_path / "driver").touch()
    modules = modules_for(plan, submitting=False)
    assert modules == modules_for(plan, submitting=True)
    code = f"import sys, {', '.join(modules)}; print('torch' in sys.modules)"
    assert run(tmp_path, sys.executable, "-c", code).stdout == "False\n"
