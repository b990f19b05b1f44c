"""A control: the policy of a model that understands nothing, but likes to repeat the words of its prompt."""

from statistics import fmean

from tomflow_agents.planning.method import calls, conclude
from tomflow_core.records import Reply, Request


def by_copying(request: Request) -> Reply:
    """An action is likelier the more of its words the prompt has, as it does those of the places in the belief."""
    replies = {}
    for call in calls(request):
        logprobs = [-fmean(word not in call.prompt for word in action.split()) for action in call.candidates]
        replies[call.request_id] = Reply(request_id=call.request_id, key="", logprobs=logprobs)
    return conclude(request, replies)
