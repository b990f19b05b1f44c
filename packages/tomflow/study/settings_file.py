"""Reading params.yaml and slurm/site.yaml, with errors that name the file, the key and the remedy."""

from datetime import date
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.reader import ReaderError

from tomflow_core.errors import TomflowError, suggest

_MAX_BYTES = 1_000_000
_MAX_DEPTH = 30
_MAX_VALUES = 200_000

S = TypeVar("S", bound=BaseModel)


def load_settings(path: Path, schema: type[S]) -> S:
    raw = _parse(path)
    if not isinstance(raw, dict):
        raise TomflowError(f"{path} must hold settings, such as: {', '.join(schema.model_fields)}.")
    return validated(path, schema, raw)


def validated(path: Path | str, schema: type[S], raw: object, *, within: str = "") -> S:
    """`within` is the key under which `raw` stands in its file."""
    try:
        return schema.model_validate(raw)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key is also a missing one; naming the typo is enough.
        misspelt = {problem["loc"][:-1] for problem in problems if problem["type"] == "extra_forbidden"}
        shown = [p for p in problems if not (p["type"] == "missing" and p["loc"][:-1] in misspelt)]
        place = f"{path}: {within}." if within else f"{path}: "
        raise TomflowError("\n".join(place + _describe(schema, problem) for problem in shown)) from None


def _parse(path: Path) -> object:
    if not path.is_file():
        raise TomflowError(f"{path} does not exist. Run this in a study's folder, or make one with `tomflow init DIR`.")
    if path.stat().st_size > _MAX_BYTES:
        raise TomflowError(f"{path} is larger than {_MAX_BYTES:,} bytes, the limit for a settings file.")
    content = path.read_bytes()
    # YAML 1.2, as DVC reads it: 2e-4 is a number, `no` is text, and a repeated key is an error.
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        _require_bounded(path, content)
        return yaml.load(content)
    except ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise TomflowError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0]
        advice = "Indent with spaces, not tabs." if "\\t" in problem else "Correct the YAML there or just before."
        raise TomflowError(f"{path}, line {error.problem_mark.line + 1}: {problem}. {advice}") from None
    except (YAMLError, TypeError, ValueError, AssertionError) as error:
        raise TomflowError(f"{path} is not valid YAML: {error}") from None


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """A value may have the form of a date or a number, and yet be none."""
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, OverflowError, AttributeError):
            kind = str(node.tag).rpartition(":")[2].replace("timestamp", "date")
            problem = f"the value is not a valid {kind}. If it is text, put it in quotes"
            raise ConstructorError(problem=problem, problem_mark=node.start_mark) from None


def _require_bounded(path: Path, content: bytes) -> None:
    """Loading and validating recurse, so brackets and aliases are measured first, on the flat stream of events."""
    sizes: dict[str, tuple[int, int]] = {}
    unclosed: list[tuple[str | None, int]] = []
    deepest, values = [0], 0
    for event in YAML(typ="safe", pure=True).parse(content):
        count, depth = 1, 0
        if isinstance(event, CollectionStartEvent):
            unclosed.append((event.anchor, values))
            deepest.append(0)
            sizes[event.anchor] = (0, _MAX_DEPTH)  # An alias within it would nest without end.
        elif isinstance(event, CollectionEndEvent):
            (anchor, before), count, depth = unclosed.pop(), 0, deepest.pop() + 1
            sizes[anchor or ""] = (values - before, depth)
        elif isinstance(event, AliasEvent):
            count, depth = sizes.get(event.anchor, (1, 0))
        values, deepest[-1] = values + count, max(deepest[-1], depth)
        if len(unclosed) + depth > _MAX_DEPTH or values > _MAX_VALUES:
            fault = f"repeated to over {_MAX_VALUES:,} values" if values > _MAX_VALUES else "nested too deeply"
            raise TomflowError(
                f"{path}, line {event.start_mark.line + 1}: this is {fault}. Correct the brackets or aliases there."
            )


def _describe(schema: type[BaseModel], problem: ErrorDetails) -> str:
    location = [part for part in problem["loc"] if part != "[key]"]
    key = ".".join(map(str, location))
    match problem["type"]:
        case "extra_forbidden" | "invalid_key":
            return f"{key} is not a setting. {suggest(str(location[-1]), _settings_at(schema, location[:-1]))}"
        case "missing":
            return f"{key} is missing."
        case "value_error":
            return f"{key} {problem['ctx']['error']}".strip()
        case "string_pattern_mismatch":
            return f"{key}: a name starts with a letter or digit, and has at most 50 letters, digits, `_`, `-` and `.`."
        case "model_type":
            return f"{key} must hold settings, such as: {', '.join(_settings_at(schema, location))}."
        case "string_type" if isinstance(problem["input"], int | float | date):
            return f"{key} is {problem['input']}, but must be text. Put it in quotes."
    if "api" in location:  # What stands there by mistake may be a key.
        return f"{key}: {problem['msg']}."
    return f"{key} is {problem['input']!r}. {problem['msg']}."


def _settings_at(model: type[BaseModel], location: list[int | str]) -> list[str]:
    """The keys that are valid at a place in the file, with those first that it must have."""
    parts = iter(location)
    for part in parts:
        annotation = model.model_fields[str(part)].annotation
        if get_origin(annotation) in (dict, list):
            next(parts, None)  # The entry's name or number.
        kinds = (annotation, *get_args(annotation))
        model = next(kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel))
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    return sorted(fields, key=lambda name: not fields[name].is_required())
