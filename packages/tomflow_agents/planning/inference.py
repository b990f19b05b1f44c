"""From the policy's scores to a score for each option."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from tomflow_agents.planning.beliefs import Moment, moments
from tomflow_agents.planning.problem import BeliefQuestion, GoalQuestion, Problem


@dataclass(frozen=True)
class Hypothesis:
    label: str
    moments: tuple[Moment, ...]

    def score(self, policy: Callable[[Moment], float]) -> float:
        # An exact sum, so that equal terms in another order still tie.
        return math.fsum(map(policy, self.moments))


def hypotheses(problem: Problem) -> list[list[Hypothesis]]:
    """For each option, the hypotheses whose lowest score is the option's."""
    if isinstance(problem.question, GoalQuestion):
        return [[_goal(problem, problem.question, goal)] for goal in problem.question.goals]
    return _beliefs(problem, problem.question)


def _goal(problem: Problem, question: GoalQuestion, goal: str) -> Hypothesis:
    ruled_out = question.ruled_out[1] if question.ruled_out and question.ruled_out[0] == goal else None
    return Hypothesis(goal, tuple(moment.without(ruled_out) for moment in moments(problem, goal)))


def _beliefs(problem: Problem, question: BeliefQuestion) -> list[list[Hypothesis]]:
    """So "thinks it is there" wins if removing the asked place scores lowest, and ties if it shares the lowest."""
    *_, last = moments(problem, question.goal)
    absent = Hypothesis(f"without the {question.place.name}", (last.without(question.place),))
    others = [
        Hypothesis(f"without the {place.room}'s {place.name.removeprefix(f'{place.room} ')}", (last.without(place),))
        for place in last.belief
        if place != question.place
    ]
    present = others or [Hypothesis("with nothing removed", (last,))]
    return [present if there else [absent] for there in question.there]
