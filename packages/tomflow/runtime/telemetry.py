"""The libraries that tomflow runs report their use to their makers by default. It is off unless the user sets these."""

import os

_OFF = {
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "VLLM_NO_USAGE_STATS": "1",
}


def switch_off_telemetry() -> None:
    for name, value in _OFF.items():
        os.environ.setdefault(name, value)
