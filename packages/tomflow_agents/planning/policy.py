"""The prompt that makes a language model the agent's policy."""

from itertools import groupby

from tomflow_agents.planning.beliefs import Moment

_TASK = "A person looks for a goal object, only where they believe it may be, and takes it as soon as they find it."


def prompt(moment: Moment) -> str:
    """What changes least comes first, because the engine reads a shared beginning once."""
    rooms = groupby(moment.belief, key=lambda place: place.room)
    belief = "; ".join(f"{room}: {', '.join(place.name for place in places)}" for room, places in rooms)
    state = f"in the {moment.room}"
    if moment.at:
        state += f", at the {'open ' if moment.opened else ''}{moment.at.name}"
    return (
        f"{_TASK}\nGoal: {moment.goal}\nBelief ({'has seen it' if moment.found else 'it may be'} in): "
        f"{belief or 'nowhere'}\nState: {state}\nAction:"
    )


def candidate(moment: Moment) -> str:
    return f" {moment.step}"
