"""Training curves, finished and live."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

_COLUMNS = {
    "loss": "loss",
    "learning_rate": "learning_rate",
    "rewards/accuracies": "preference_accuracy",
    "reward": "reward",
    "kl": "kl",
    "frac_reward_zero_std": "no_spread",
    "completions/mean_length": "reply_length",
    "sampled_tokens": "sampled_tokens",
    "sampler_gap": "sampler_gap",
}
LIVE = "live.v1.jsonl"


def curves(logs: Sequence[Mapping[str, float]]) -> pl.DataFrame:
    """A trainer's logs, as one row for each step. Of a step that a resumed job repeated, the last log counts."""
    steps = {int(log["step"]): log for log in logs if "loss" in log}
    first = next(iter(steps.values()), {})
    columns: dict[str, list[float | None]] = {
        name: [float(log[key]) for log in steps.values()] for key, name in _COLUMNS.items() if key in first
    }
    if held_out := {int(log["step"]): float(log["eval_loss"]) for log in logs if "eval_loss" in log}:
        columns["held_out_loss"] = [held_out.get(step) for step in steps]
    return pl.DataFrame(
        {"step": list(steps), **columns}, schema={"step": pl.Int64, **dict.fromkeys(columns, pl.Float64)}
    )


def append_live(state: Path, log: Mapping[str, float]) -> None:
    with (state / LIVE).open("a") as file:
        print(json.dumps(log), file=file)


def live_curves(state: Path) -> pl.DataFrame:
    """The curves so far, of a job that may be writing or removing them."""
    logs = []
    with suppress(FileNotFoundError):
        for line in (state / LIVE).read_text().splitlines():
            with suppress(ValueError):
                logs.append(json.loads(line))
    return curves(logs)
