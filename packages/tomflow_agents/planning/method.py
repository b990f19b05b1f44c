"""The requests that a question needs, and the reply that follows from theirs."""

import math
from collections.abc import Mapping

from tomflow_agents.planning import policy
from tomflow_agents.planning.beliefs import Moment
from tomflow_agents.planning.inference import Hypothesis, hypotheses
from tomflow_agents.planning.parsing import parse
from tomflow_agents.planning.problem import Problem, Unreadable
from tomflow_core.records import Record, Reply, Request


class Brief(Record):
    context: str
    question: str
    options: list[str]


def calls(request: Request) -> list[Request]:
    """Empty if the question cannot be read."""
    try:
        problem = _scene(request)
    except Unreadable:
        return []
    return [
        Request(request_id=call_id, mode="choice", prompt=prompt, candidates=[candidate], per_token=True)
        for (prompt, candidate), call_id in _call_ids(request, hypotheses(problem)).items()
    ]


def conclude(request: Request, replies: Mapping[str, Reply]) -> Reply:
    """A score for each option, or none and the reason."""
    try:
        problem = _scene(request)
    except Unreadable as error:
        return Reply(request_id=request.request_id, key="", reasoning=f"Not read: {error}")
    options = hypotheses(problem)
    call_ids = _call_ids(request, options)

    def score(moment: Moment) -> float:
        reply = replies[call_ids[_call(moment)]]
        if len(reply.logprobs) != 1 or not math.isfinite(reply.logprobs[0]):
            raise ValueError(f"{reply.request_id}: the policy must give one finite score, not {reply.logprobs}.")
        return reply.logprobs[0]

    scores = [{hypothesis.label: hypothesis.score(score) for hypothesis in option} for option in options]
    trace = [f"Starts in the {problem.start}: {', '.join(map(str, problem.steps))}."]
    for number, option in enumerate(scores, 1):
        trace.append(f"Option {number}: {', '.join(f'{label} {value:.3f}' for label, value in option.items())}.")
    lowest = [min(option.values()) for option in scores]
    return Reply(request_id=request.request_id, key="", logprobs=lowest, reasoning="\n".join(trace))


def _scene(request: Request) -> Problem:
    brief = Brief.model_validate_json(request.brief)
    return parse(brief.context, brief.question, brief.options)


def _call(moment: Moment) -> tuple[str, str]:
    return policy.prompt(moment), policy.candidate(moment)


def _call_ids(request: Request, options: list[list[Hypothesis]]) -> dict[tuple[str, str], str]:
    """A call that recurs is made once, so that noise in the engine cannot break a tie."""
    distinct = {_call(moment): None for option in options for hypothesis in option for moment in hypothesis.moments}
    return {call: f"{request.request_id}#{number}" for number, call in enumerate(distinct)}
