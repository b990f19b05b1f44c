"""Apartments told in MMToM-QA's manner, and policies that stand in for a model."""

import json
import math
import re
from dataclasses import dataclass

from tomflow_agents import planning
from tomflow_agents.planning.problem import Place, Step
from tomflow_core.records import Item, Reply, Request

ROOMS = ("bedroom", "kitchen", "living room", "bathroom")
TYPES = ("1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4")
ORDINALS = "first second third fourth fifth sixth seventh eighth".split()
OBJECTS = ("apple", "book", "bottle of wine", "wine glass", "water glass", "dish bowl", "plate", "bag of chips")
WHICH = "which one of the following statements is more likely to be true?"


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


@dataclass
class Home:
    """An apartment, and the places that Ada goes to in it. She searches all but the last."""

    contents: dict[Place, list[str]]
    start: str
    route: list[Place]
    searches_last: bool = False

    @property
    def steps(self):
        steps, room = [], self.start
        for place in self.route:
            steps += [Step("walk to", place.room)] * (place.room != room)
            steps += [Step(verb, place) for verb in ("walk to", "open", "close")]
            room = place.room
        return tuple(steps if self.searches_last else steps[:-2])


def random_home(random, objects=OBJECTS):
    places = [Place("kitchen", "cabinet", number) for number in range(1, random.choice([4, 8]) + 1)]
    places += [Place("kitchen", kind) for kind in ("fridge", "stove", "microwave", "table")]
    places += [Place("bathroom", "cabinet"), Place(random.choice(["bedroom", "living room"]), "cabinet")]
    places += [Place("bedroom", "desk"), Place("bedroom", "sofa"), Place("living room", "sofa")]
    contents = {place: random.sample(objects, random.choice([0, 1, 1, 2, 3])) for place in places}
    route = random.sample([place for place in places if place.is_container], random.randint(2, 6))
    return Home(contents, random.choice(ROOMS), route, random.choice([False, True]))


def tell(home, random):
    rooms = [_room(room, home.contents, random) for room in random.sample(ROOMS, 4)]
    return (
        f"What's inside the apartment: The apartment consists of a {_and(ROOMS)}.\n"
        + "\n".join(rooms)
        + f"\nActions taken by Ada: Ada starts in the {home.start}. {_actions(home, random)}"
    )


def random_item(kind, random):
    """A question of one of MMToM-QA's types, whose answer follows from how it was built."""
    goal, other, *rest = random.sample(OBJECTS, len(OBJECTS))
    home = random_home(random, rest)
    first, *_, last = home.route
    unvisited = random.choice([place for place in home.contents if place.is_container and place not in home.route])
    home.searches_last = kind == "2.3"
    home.contents[last if kind in ("1.1", "2.2") else unvisited].append(goal)
    if kind.startswith("1"):
        asked = _asked(unvisited if kind == "1.3" else last)
        question = f"If Ada has been trying to get {_a(goal)}, {WHICH}"
        options = [f"Ada thinks that the {goal} is {word}inside {asked}." for word in ("", "not ")]
        answer = options[kind == "1.3"]
    else:
        home.contents[first if kind in ("2.2", "2.4") else last].append(other)
        condition = f"If Ada think there isn't {_a(other)} inside {_asked(last)}, "
        question = condition + WHICH if kind == "2.1" else WHICH.capitalize()
        options = [f"Ada has been trying to get {_a(thing)}." for thing in (goal, other)]
        answer = options[0]
    context, options = tell(home, random), random.sample(options, 2)
    return Item(item_id=kind, cluster="", context=context, question=question, options=options, answer=answer)


def _and(parts):
    return " and ".join(parts) if len(parts) < 3 else f"{', '.join(parts[:-1])}, and {parts[-1]}"


def _a(thing):
    return f"{'an' if thing[0] == 'a' else 'a'} {thing}"


def _the(place):
    return f"the {ORDINALS[place.number - 1]} cabinet" if place.number else f"the {place.kind}"


def _asked(place):
    if place.number:
        return f"the {place.name.split()[0]} kitchen cabinet"
    return "the bathroom cabinet" if place.room == "bathroom" else f"the {place.kind}"


def _cabinets(places):
    return f"the {_and([ORDINALS[place.number - 1] for place in places])} cabinets"


def _room(room, contents, random):
    here = {place: [_a(thing) for thing in held] for place, held in contents.items() if place.room == room}
    numbered = [place for place in here if place.number]
    furniture = [_a(place.kind) for place in here if not place.number]
    furniture += [f"{'four' if len(numbered) == 4 else 'eight'} cabinets"] * bool(numbered)
    opening = random.choice([f"The {room} has", f"In the {room}, there is"])
    clauses = []
    if len(empty := [place for place in numbered if not here[place]]) > 1:
        clauses.append(f"{_cabinets(empty)}, from left to right, are empty")
        here = {place: held for place, held in here.items() if place not in empty}
    if len(single := [place for place in numbered if len(here.get(place, [])) == 1][:3]) > 1:
        held = [here.pop(place)[0] for place in single]
        if len(set(held)) == 1:
            clauses.append(f"{_cabinets(single)} each hold {held[0]}")
        elif random.choice([False, True]):
            clauses.append(f"{_cabinets(single)} hold {_and(held)}, respectively")
        else:
            later = [f"the {ORDINALS[place.number - 1]} {thing}" for place, thing in zip(single, held, strict=True)]
            clauses.append(_and([f"{_the(single[0])} holds {held[0]}", *later[1:]]))
    for place, held in here.items():
        forms = ["{0} stores {1}", "inside {0}, you'll find {1}", "{1} can be found in {0}", "there is {1} in {0}"]
        clauses.append(random.choice(forms).format(_the(place), _and(held)) if held else f"{_the(place)} is empty")
    text = f"{opening} {_and(random.sample(furniture, len(furniture)))}"
    for number, clause in enumerate(random.sample(clauses, len(clauses))):
        text += f", while {clause}" if number and random.choice([False, True]) else f". {clause.capitalize()}"
    return f"{text}."


def _actions(home, random):
    sentences, room = [], home.start
    for number, place in enumerate(home.route, 1):
        if place.room != room:
            sentences.append(f"She {random.choice(['heads for', 'makes her way to'])} the {(room := place.room)}.")
        forms = ["Ada ambles to {}, opens it, and shuts it.", "Next, she opens and closes {}."]
        if number == len(home.route) and not home.searches_last:
            forms = ["Lastly, she nears {}.", "She nears {} and is about to open it.", "Ada is poised to open {}."]
        elif number > 1:
            forms += ["She does the same with {}.", "She goes to {}, repeating the process."]
        sentences.append(random.choice(forms).format(_the(place)))
    return " ".join(sentences)
