"""Apartments told in MMToM-QA's manner, and policies that stand in for a model."""

import json
import math
import re
from dataclasses import dataclass

from tomflow_agents import planning
from tomflow_core.records import Reply, Request

ROOMS = ("bedroom", "kitchen", "living room", "bathroom")


class Planner:
    """An engine that knows only the prompt: Boltzmann in the cost of reaching a place where the goal may be."""

    def key(self, request):
        return request.prompt + "".join(request.candidates)

    def close(self):
        pass

    def answer(self, requests):
        for request in reversed(requests):
            logprobs = [self.logprob(request.prompt, candidate.strip()) for candidate in request.candidates]
            yield Reply(request_id=request.request_id, key=self.key(request), logprobs=logprobs)

    def logprob(self, prompt, action):
        costs = self.costs(prompt)
        # Any other action is one of many that lead nowhere.
        return -costs.get(action, 8) - math.log(math.fsum([*(math.exp(-c) for c in costs.values()), 30 * math.exp(-8)]))

    def costs(self, prompt):
        found, listed = re.search(r"Belief \((has seen)?.*?\): (.*)", prompt).groups()
        room, opened, at = re.search(r"State: in the ([^,\n]*)(?:, at the (open )?(.*))?", prompt).groups()
        belief = {name: places.split(", ") for name, places in re.findall(r"(\w[\w ]*): ([^;]*)", listed)}
        near = belief.pop(room, [])
        if found and at in near and opened:
            return {"take it": 0}
        if opened:
            return {f"close the {at}": 0}
        costs = {f"walk to the {place}": 2 for place in near if place != at}
        costs |= {f"walk to the {name}": 4 - math.log(len(places)) for name, places in belief.items()}
        return costs | ({f"open the {at}": 0} if at in near else {})


class Heedless(Planner):
    """Has likes and dislikes among actions, whatever the goal and the belief."""

    def logprob(self, prompt, action):
        return -len(action) / 7


def request_for(context, question, options):
    brief = json.dumps({"context": context, "question": question, "options": options})
    return Request(request_id="q", mode="choice", prompt="", method="inverse_planning", brief=brief)


def solve(engine, context, question, options):
    request = request_for(context, question, options)
    return planning.conclude(request, {reply.request_id: reply for reply in engine.answer(planning.calls(request))})


def credit(engine, item):
    """1, a half for a tie, or 0, which an unread question earns too."""
    scores = solve(engine, item.context, item.question, item.options).logprobs
    gold = item.options.index(item.answer)
    return ((scores[gold] > scores[1 - gold]) + (scores[gold] >= scores[1 - gold])) / 2 if scores else 0
