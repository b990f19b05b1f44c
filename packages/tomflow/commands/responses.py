"""The replies that `tomflow grade` is given: a table of responses, or another tool's log."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tomflow.commands.items import OpenBenchmark
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, Reply
from tomflow_data.eval_logs import is_log, read_log
from tomflow_data.eval_logs.matching import Matcher, as_lettered
from tomflow_data.eval_logs.samples import Written
from tomflow_data.table_files.blocks import NoColumnsError, column_name
from tomflow_data.tabular import Row, cell_text, read_rows, renamed

COLUMNS = ("item_id", "response", "cut_off", "refused")
# With what spreadsheets in other languages save for TRUE and FALSE.
_FLAGS = dict.fromkeys("true t yes y 1 wahr vrai vero verdadero verdadeiro waar ja oui si sì sí".split(), True)
_FLAGS |= dict.fromkeys("false f no n 0 falsch faux falso onwaar nein non na n/a nan none null".split(), False)
_ENDINGS = {"length": True, "max_tokens": True, "stop": False, "end_turn": False, "stop_sequence": False}
"""A service's reason for ending a reply also says whether it was cut off."""


@dataclass(frozen=True)
class Responses:
    path: Path
    columns: Mapping[str, str] = field(default_factory=dict)
    """The file's own name for any of `COLUMNS`."""
    filter: str | None = None
    """Of lm-eval's, whose extracts are graded in the place of the model's own words."""


@dataclass(frozen=True)
class Given:
    opened: OpenBenchmark
    """With the options in the order in which they were shown."""
    replies: dict[str, list[Reply]]
    """By item."""
    samples: int
    """How many each item has."""


def read_responses(opened: OpenBenchmark, responses: Responses) -> Given:
    path, theirs = responses.path, {ours: column_name(name) for ours, name in responses.columns.items()}
    if is_log(path):
        written, shown = _from_log(opened, path, theirs, responses.filter)
        opened = replace(opened, items=[shown.get(item.item_id, item) for item in opened.items])
    elif responses.filter:
        raise TomflowError(f"--filter is for a log of lm-eval, and {path} is none.")
    else:
        written = _from_table(opened, path, theirs)
    names = [item.item_id for item in opened.items]
    most = max(len(written.get(name, ())) for name in names) or 1
    if missing := [name for name in names if len(written.get(name, ())) < most]:
        raise TomflowError(
            f"{path} has {'no response' if most == 1 else f'fewer than {most} responses'} to {len(missing)} of the "
            f'{len(names)} items, such as "{missing[0]}". Add them, or grade fewer with --only.'
        )
    return Given(opened, {name: [_reply(name, each) for each in written[name]] for name in names}, most)


def _reply(name: str, written: Written) -> Reply:
    text = written.text.encode(errors="replace").decode()
    return Reply(request_id=name, key="", text=text, cut_off=written.cut_off, refused=written.refused)


def _from_table(opened: OpenBenchmark, path: Path, given: Mapping[str, str]) -> dict[str, list[Written]]:
    theirs = {"item_id": "item_id", "response": "response", **given}
    try:
        rows = read_rows(path, list(theirs.values()))
    except NoColumnsError as error:
        raise TomflowError(f"{error} Give its own names with --column item_id=... and --column response=...") from None
    known, written = {item.item_id for item in opened.items} | opened.others, {}
    for row in (renamed(row, theirs) for row in rows):
        name = cell_text(_plain(row, "item_id"))
        name = name if name in known else re.sub(r"^(\d+)[.,]0$", r"\1", name)  # As pandas saves a column with a gap.
        if name in written:
            raise TomflowError(f'{row.place}: this is the second response to "{name}".')
        if name not in known:
            raise TomflowError(f'{row.place}: {opened.selection.source} has no item "{name}". See `tomflow items`.')
        text = "" if (value := _plain(row, "response")) is None else str(value)
        written[name] = [Written(text, _flag(row, "cut_off", _FLAGS | _ENDINGS), _flag(row, "refused", _FLAGS))]
    return written


def _plain(row: Row, name: str) -> object:
    if isinstance(value := row.values.get(name), list | dict):
        raise TomflowError(f"{row.place}: the {name} must be text.")
    return value


def _flag(row: Row, name: str, meanings: Mapping[str, bool]) -> bool:
    text = cell_text(row.values.get(name))
    word = text.casefold().replace(",", ".")
    word = word.rstrip("0").removesuffix(".") if "." in word else word
    if text and word not in meanings:
        raise TomflowError(
            f'{row.place}: {name} is "{text[:40]}". Write true or false, or name another with --column {name}=...'
        )
    return meanings.get(word, False)


def _from_log(
    opened: OpenBenchmark, path: Path, theirs: Mapping[str, str], filter_name: str | None
) -> tuple[dict[str, list[Written]], dict[str, Item]]:
    """With each item as it was shown."""
    if unused := [name for name in theirs if name != "item_id"]:
        raise TomflowError(f"{path} is a log, which says itself what the {unused[0]} is. Leave out that --column.")
    log = read_log(path)
    # The model's own words are the same under every filter.
    samples = log.with_filter(filter_name or log.samples[0].filter)
    if not any(sample.replies for sample in samples):
        raise TomflowError(f"{path} holds no written replies. `tomflow compare` takes the scores of such a log.")
    matcher = Matcher(opened.every, opened.others - {item.item_id for item in opened.every}, theirs.get("item_id"))
    written, shown, seen = defaultdict[str, list[Written]](list), dict[str, Item](), set()
    for sample in sorted(samples, key=lambda sample: sample.epoch):
        if not (item := matcher.item(sample)):
            continue
        if (item.item_id, sample.epoch) in seen:
            raise TomflowError(f'{sample.place}: this is the second response to "{item.item_id}".')
        seen.add((item.item_id, sample.epoch))
        lettered = as_lettered(item, sample)
        if shown.setdefault(item.item_id, lettered) != lettered:
            raise TomflowError(f"{sample.place}: its options change their order between epochs. Grade one epoch's log.")
        written[item.item_id] += sample.filtered if filter_name else sample.replies
    return written, shown
