"""The logs of other tools that test models: lm-eval's samples, and Inspect's logs."""

from pathlib import Path

from tomflow_core.errors import TomflowError
from tomflow_data.eval_logs import inspect_ai, lm_eval
from tomflow_data.eval_logs.samples import Log


def is_log(path: Path) -> bool:
    return path.is_file() and (lm_eval.is_log(path) or inspect_ai.is_log(path))


def read_log(path: Path) -> Log:
    tool, read = ("lm-eval", lm_eval.read) if lm_eval.is_log(path) else ("Inspect", inspect_ai.read)
    try:
        log = read(path)
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        fault = f"{type(error).__name__}: {str(error)[:100]}"
        raise TomflowError(f"{path} is not laid out as a log of {tool} is ({fault}).") from None
    if not log.samples:
        raise TomflowError(f"{path} holds no samples. Run {tool} again, and have it log them.")
    return log
