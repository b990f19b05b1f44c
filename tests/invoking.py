"""Calling the commands that work outside a study, in this process."""

import json

import polars as pl
from polars.testing import assert_frame_equal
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
    return pl.read_csv(result.stdout.encode(), infer_schema_length=None), result.stderr


def assert_same_effects(printed, effects):
    """In every column that `tomflow compare` printed."""
    keys, ours = ["benchmark", "metric", "condition", "baseline"], effects.select(printed.columns)
    assert_frame_equal(printed.cast(ours.schema).sort(keys), ours.sort(keys), rel_tol=1e-9, abs_tol=1e-12)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
