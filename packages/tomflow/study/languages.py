"""Which language each part of a study is in, and whether that language has the phrases that the part needs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from tomflow.study.training_sets import TRAINING_SETS
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_benchmarks.lookup import language_for
from tomflow_core.languages import ENGLISH, Language, LanguageSetting, or_english

if TYPE_CHECKING:
    from tomflow.study.schema import Study


def handed_down(study: object) -> object:
    """The settings as they were written, with a `language` for each benchmark and data set that names none.

    A prompt's frame follows its text. So only the user's own data takes the study's language.
    """
    if not isinstance(study, dict):
        return study
    try:
        language = TypeAdapter(LanguageSetting).validate_python(study["language"]) if study.get("language") else None
    except ValidationError:  # It is reported once, at its own key.
        return study
    changed = dict(study)
    if language and isinstance(entries := study.get("benchmarks"), dict):
        changed["benchmarks"] = {name: _of_entry(name, entry, language) for name, entry in entries.items()}
    if isinstance(training := study.get("training"), dict) and isinstance(arms := training.get("arms"), dict):
        changed["training"] = training | {"arms": {name: _of_data(arm, language, {}) for name, arm in arms.items()}}
    return changed


def _of_entry(name: object, entry: object, language: Language) -> object:
    if not isinstance(entry := {} if entry is None else entry, dict):
        return entry
    own = language_for(str(entry.get("source", name)), str(entry.get("protocol")), language)
    stand_in = {"stand_in": _of_entry(name, entry["stand_in"], language)} if entry.get("stand_in") else {}
    return {"language": own, **entry, **stand_in}


def _of_data(data: object, of_study: Language | None, of_arm: dict[str, Any]) -> object:
    """An arm, its `pairs` or `problems`, or a part of a mix. A language that is named for one holds for all within."""
    if not isinstance(data, dict):
        return data
    named = {"language": data["language"]} if "language" in data else of_arm
    within: dict[str, object] = {
        key: _of_data(data[key], of_study, named) for key in ("pairs", "problems") if key in data
    }
    if isinstance(data.get("mix"), list):
        within["mix"] = [_of_data(part, of_study, named) for part in data["mix"]]
    takes = of_study and (of_study.code == ENGLISH or str(data.get("data")) not in TRAINING_SETS)
    return ({"language": of_study} if takes else {}) | data | named | within


def language_objections(study: "Study") -> Iterator[str]:
    """Steering and indicator phrases have English prompts of their own."""
    steering, indicators = (study.probing.steering, study.probing.indicators) if study.probing else (None, None)
    used = [("probing.steering.vignettes", steering.vignettes)] if steering else []
    used += [("probing.indicators.benchmarks", name) for name in indicators.benchmarks] if indicators else []
    for key, name in used:
        if (entry := study.benchmarks.get(name)) and (code := or_english(entry.language).code) != ENGLISH:
            yield f"{key} has {name}, whose language is {code}. That analysis is only for items in English."
    for name, entry in study.benchmarks.items():
        reads = study.grading.reader and entry.takes_a_reader and "generate" in entry.modes
        if reads and (reason := or_english(judged_in(study, name)).lacks("reader", "grading.reader")):
            yield f"benchmarks.{name}: {reason}"


def judged_in(study: "Study", benchmark: str) -> Language | None:
    """The language of the prompts with which a model judges or reads a benchmark's replies."""
    return study.grading.language or study.benchmarks[benchmark].language


def of_items(study: "Study", benchmark: str) -> str:
    """The code of the language that a benchmark is written in."""
    entry = study.benchmarks[benchmark]
    return entry.language.code if entry.language else getattr(BENCHMARKS.get(entry.source), "language", ENGLISH)
