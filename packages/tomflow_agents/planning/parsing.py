"""Reads a whole question: the apartment, the actions and the two hypotheses."""

import re
from collections.abc import Sequence

from tomflow_agents.planning import words
from tomflow_agents.planning.actions import read_actions
from tomflow_agents.planning.apartment import read_apartment
from tomflow_agents.planning.problem import Apartment, BeliefQuestion, GoalQuestion, Place, Problem, Unreadable
from tomflow_agents.planning.words import NAMED, NUMBERED, OBJECT

_CONTEXT = re.compile(r"what's inside the apartment: (.*) actions taken by ([a-z]+): (.*)")
_WHICH = r"which one of the following statements is more likely to be true\?"
_PLACE = f"(?P<place>{NUMBERED}|the {NAMED})"
_WANTS = f"he has been trying to get an? (?P<goal>{OBJECT})"
_GIVEN_GOAL = re.compile(f"if {_WANTS}, {_WHICH}")
_GIVEN_BELIEF = re.compile(f"(?:if he thinks? there isn't an? (?P<goal>{OBJECT}) inside {_PLACE}, )?{_WHICH}")
_BELIEF = re.compile(rf"he thinks that the (?P<goal>{OBJECT}) is (?P<not>not )?inside {_PLACE}\.")
_GOAL = re.compile(rf"{_WANTS}\.")


def parse(context: str, question: str, options: Sequence[str]) -> Problem:
    """Raises Unreadable sooner than guess."""
    if not (parts := _CONTEXT.fullmatch(words.plain(context))):
        raise Unreadable("unknown layout", "no apartment followed by actions")
    actions, question, *options = (
        re.sub(rf"\b{parts[2]}\b", "he", words.plain(text)) for text in (parts[3], question, *options)
    )
    apartment = read_apartment(parts[1])
    return Problem(apartment, *read_actions(actions, apartment), _hypotheses(question, options, apartment))


def _hypotheses(question: str, options: Sequence[str], apartment: Apartment) -> BeliefQuestion | GoalQuestion:
    if len(options) != 2:
        raise Unreadable("unknown question", f"{len(options)} options")
    if given := _GIVEN_GOAL.fullmatch(question):
        beliefs = [match for option in options if (match := _BELIEF.fullmatch(option))]
        there = tuple(not belief["not"] for belief in beliefs)
        goals = {words.object_in(match["goal"]) for match in (given, *beliefs)}
        places = {_container(belief["place"], apartment) for belief in beliefs}
        if len(set(there)) == 2 and len(goals) == len(places) == 1:
            return BeliefQuestion(goals.pop(), places.pop(), there)
    elif given := _GIVEN_BELIEF.fullmatch(question):
        wanted = tuple(words.object_in(match["goal"]) for option in options if (match := _GOAL.fullmatch(option)))
        ruled_out = (words.object_in(given["goal"]), _container(given["place"], apartment)) if given["goal"] else None
        if len(set(wanted)) == 2 and (ruled_out is None or ruled_out[0] in wanted):
            return GoalQuestion(wanted, ruled_out)
    raise Unreadable("unknown question", f'"{question}" with {list(options)}')


def _container(text: str, apartment: Apartment) -> Place:
    found = [place for place in words.candidates(text, apartment.contents) if place.is_container]
    if text == "the cabinet":
        # The benchmark's questions always give the room of a kitchen cabinet or a bathroom cabinet.
        found = [place for place in found if place.room not in ("kitchen", "bathroom")]
    return words.only(text, found)
