"""What a run leaves on a real terminal, with rules of the user's own."""

import re
import sys

import pytest

from studies import run

pytestmark = pytest.mark.slow

_RULES = """
rule talk:
    input: plan.results("data")
    output: "talk.txt"
    shell: "printf 'half '; sleep 2.5; echo 'a line'; touch {output}"

rule fail:
    input: "talk.txt"
    log: "logs/mine.log"
    shell: "echo 'my own error' >&2; false"
"""
_ON_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"


def test_the_display_gives_way_to_a_users_rule_and_hides_no_error(study):
    with (study / "Snakefile").open("a") as file:
        file.write(_RULES)
    done = run(study, sys.executable, "-c", _ON_A_TERMINAL, "snakemake", "fail", check=False, TERM="xterm")
    assert done.returncode == 1
    assert re.search(r"smoke: running for 0:0\d:\d\d\s+data +\d of 5", done.stdout)
    # Every display is erased before anything else is written.
    assert set(re.findall(r"\x1b\[\d+A\n(.{3})", done.stdout, re.S)) == {"\x1b[J"}
    for kept in ("half ", "a line", "(Rule: talk)", "my own error", "FAILED the rule fail\n  Log: logs/mine.log"):
        assert kept in done.stdout
    assert not re.search(r"half .*\x1b\[\d+A.*a line", done.stdout, re.S)
    assert ("(Rule: items)" in done.stdout, "(Rule: items)" in done.snakemake_log) == (False, True)

    as_before = run(study, "snakemake", "probe", TOMFLOW_PROGRESS="off").stdout
    assert "Finished jobid: 0 (Rule: probe)" in as_before
    assert "Select jobs to execute" in run(study, "snakemake", "probe", "--verbose").stdout
