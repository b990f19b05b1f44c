"""Calling the commands that work outside a study, in this process."""

import json

import polars as pl
from typer.testing import CliRunner

from tomflow.cli import app


def tomflow(*arguments):
    """The JSON lines that a command prints."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def compare(*arguments):
    """The table that `tomflow compare` prints, and its messages."""
    result = CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return pl.read_csv(result.stdout.encode()), result.stderr


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
