"""Running tomflow as a user does."""

import os
import re
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

BIN = Path(sys.executable).parent


def run(folder, program, *arguments, check=True, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    environment = {**inherited, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "HF_HUB_OFFLINE": "1", **variables}
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1200,
        check=False,
    )
    assert not check or done.returncode == 0, done.stdout[-6000:]
    return done


def new_study(folder, study="smoke"):
    run(folder.parent, "tomflow", "init", folder, "--study", study)
    return folder


def edit(folder, changes):
    """Set keys of params.yaml, given as dotted paths. None removes one."""
    yaml = YAML()
    params = yaml.load(folder / "params.yaml")
    for path, value in changes.items():
        *parents, key = path.split(".")
        section = params
        for parent in parents:
            section = section.setdefault(parent, {})
        if value is None:
            del section[key]
        else:
            section[key] = value
    yaml.dump(params, folder / "params.yaml")


def rules_run(done):
    return sorted(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", done.stdout))


def manifests(folder):
    """Every result's manifest, whose start time shows whether it was made again."""
    return {path.parent.relative_to(folder): path.read_text() for path in folder.glob("results/*/*/*/manifest.json")}
