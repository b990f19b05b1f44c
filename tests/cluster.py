"""A real one-node SLURM cluster with two pretend GPUs, in network and mount namespaces of its own."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from studies import edit, run, running

_NEEDS = "needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2"


def _configuration(home, gpu_type, memory):
    host = socket.gethostname().partition(".")[0]
    gres = f"gpu:{gpu_type}:2,scratch:2"
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={home}/munge.socket",
        "StateSaveLocation": home / "state",
        "SlurmdSpoolDir": home / "spool",
        "SlurmctldPidFile": home / "controller.pid",
        "SlurmdPidFile": home / "node.pid",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SlurmdParameters": "config_overrides",  # The node may claim more than this machine has.
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "EnforcePartLimits": "ALL",
        "MinJobAge": memory,
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "JobRequeue": 0,
        "KillWait": 2,
        "GresTypes": "gpu,scratch",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=256000 Gres={gres} Features=big",
    }
    partitions = ["cpu Default=YES", "gpu", "short MaxTime=5", "urgent PriorityTier=2"]
    lines = [f"{key}={value}" for key, value in settings.items()]
    return "\n".join([*lines, *(f"PartitionName={partition} Nodes=ALL" for partition in partitions), ""])


def polling_quickly(study):
    quick = {"slurm-init-seconds-before-status-checks": 1, "seconds-between-status-checks": 1, "latency-wait": 1}
    edit(study, quick, "slurm/config.yaml")
    return study


class Cluster:
    def __init__(self, holder):
        self.enter = ("nsenter", "--target", holder.pid, "--net", "--mount", "env")

    def run(self, folder, *command, **options):
        return run(folder, *self.enter, f"--chdir={folder}", *command, SLURM_CONF="/etc/slurm/slurm.conf", **options)

    def running(self, folder, *command, **variables):
        return running(
            folder, *self.enter, f"--chdir={folder}", *command, SLURM_CONF="/etc/slurm/slurm.conf", **variables
        )

    def jobs(self, study, rule=None):
        """What SLURM knows of each job that a study has submitted, in order."""
        lines = self.run(study, "scontrol", "--oneliner", "show", "job").stdout.splitlines()
        jobs = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines if f"WorkDir={study} " in line]
        jobs = [job | {"rule": job["Comment"].split("_")[1]} for job in jobs]
        return sorted((job for job in jobs if rule in (None, job["rule"])), key=lambda job: int(job["JobId"]))


@contextmanager
def one_node_cluster(gpu_type="a100", memory=3600):
    """It remembers a job for `memory` seconds after its end."""
    assert os.geteuid() == 0, _NEEDS
    assert all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged", "ip"))), _NEEDS
    with ExitStack() as stack:
        # Not under pytest's folder: munge wants every folder above its socket to be open to all.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm", ignore_cleanup_errors=True)))
        home.chmod(0o755)
        for folder in ("state", "spool"):
            (home / folder).mkdir()
        (home / "slurm.conf").write_text(_configuration(home, gpu_type, memory))
        (home / "gres.conf").write_text(f"Name=gpu Type={gpu_type} File={home}/gpu[0-1]\nName=scratch Count=2\n")
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        # Jobs look for /etc/slurm whatever SLURM_CONF says, and look-ups fail if 127.0.0.1 is the only address.
        setup = (
            f"mknod {home}/gpu0 c 1 3 && mknod {home}/gpu1 c 1 3 && mount --bind {home} /etc/slurm && "
            "ip link set lo up && ip address add 127.0.0.2/8 dev lo && echo ready && exec cat"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen(["unshare", "--net", "--mount", "sh", "-c", setup], **pipes))
        assert holder.stdout.readline() == b"ready\n"
        stack.callback(_kill_all_beside, holder)

        cluster, logs = Cluster(holder), home / "state"
        files = [
            f"--{name}={home}/munge.{name.removesuffix('-file')}" for name in ("key-file", "pid-file", "seed-file")
        ]
        munge = stack.enter_context(cluster.running(logs, "munged", "-F", f"--socket={home}/munge.socket", *files))
        munge.until((home / "munge.socket").exists)
        controller = stack.enter_context(cluster.running(logs, "slurmctld", "-D"))
        time.sleep(1)
        stack.enter_context(cluster.running(logs, "slurmd", "-D"))
        controller.until(lambda: "idle" in cluster.run(home, "sinfo", check=False).stdout, every=0.5)
        yield cluster


def _kill_all_beside(holder):
    """Job steps leave their daemon's process group, but not its namespace."""
    namespace = Path(f"/proc/{holder.pid}/ns/net").readlink()
    for process in psutil.process_iter():
        try:
            if Path(f"/proc/{process.pid}/ns/net").readlink() == namespace:
                process.kill()
        except (OSError, psutil.Error):
            continue
