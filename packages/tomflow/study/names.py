"""The schema of `names`: what the report calls a study's models, arms and benchmarks."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from tomflow_core.errors import suggest
from tomflow_core.settings import Settings

_LONGEST = 60


def _fits_a_label(text: str) -> str:
    if not (name := " ".join(text.split())):
        raise ValueError("is empty. Give a name, or leave the line out.")
    if len(name) > _LONGEST:
        raise ValueError(f"has {len(name)} characters, and a figure has room for {_LONGEST}. Shorten it.")
    return name


_ById = dict[str, Annotated[str, AfterValidator(_fits_a_label)]]


class DisplayNames(Settings):
    models: _ById = Field(default_factory=dict)
    arms: _ById = Field(default_factory=dict)
    benchmarks: _ById = Field(default_factory=dict)

    @model_validator(mode="after")
    def _tell_things_apart(self) -> Self:
        for kind, names in self:
            first: dict[str, str] = {}
            for id_, name in names.items():
                if (other := first.setdefault(name.casefold(), id_)) != id_:
                    raise ValueError(f'calls the {kind} {other} and {id_} both "{name}". Give each its own name.')
        return self

    def strays(self, **ids: Collection[str]) -> Iterator[str]:
        """Takes the study's own ids, by kind. Removing an arm must not stop a study, so these are only warnings."""
        given: Mapping[str, _ById] = dict(self)
        for kind, known in ids.items():
            for stray in (id_ for id_ in given[kind] if id_ not in known):
                advice = suggest(stray, known) if known else "It has none."
                yield f"names.{kind}.{stray} is not used, since it is not one of the study's {kind}. {advice}"
