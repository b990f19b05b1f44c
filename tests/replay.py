"""A second solver of the story world. It rewrites the story as each believer in turn has it, and acts out the rest.

It shares only the records of events with tomflow's, and `read` makes those from a story's text.
"""

import re

from tomflow_synth.stories.world import Carry, Change, Enter, Leave, Put, Tell


def replay(start, events, chain, fact, *, visible, people=5):
    story = _narrated(start, events, visible, people)
    for person in chain:
        story = [_as_taken(moment) for moment in story if _perceives(person, moment)]
    thought = dict(start)
    for moment in story:
        if moment["speaker"] is None or (chain and list(chain) != [moment["speaker"]]):
            thought.update(moment["news"])
    return thought[fact]


def _perceives(person, moment):
    return person == moment["spy"] or (person in moment["company"] and person != moment["dreamer"])


def _as_taken(moment):
    return {**moment, "spy": None, "dreamer": None}


def _narrated(start, events, visible, people):
    inside, true, story = {start["room"]: set(range(people))}, dict(start), []

    def room_of(person):
        return next((company for company in inside.values() if person in company), set())

    def walk(person, room):
        room_of(person).discard(person)
        inside.setdefault(room, set()).add(person)

    def note(event, news, company=None):
        story.append(
            {
                "company": company or set(room_of(event.person)),
                "spy": getattr(event, "watcher", None),
                "dreamer": getattr(event, "distracted", None),
                "speaker": event.person if type(event) is Tell else None,
                "news": dict(news),
            }
        )

    def in_sight():
        return {key: true[key] for key in ["room", "container"] + ["state"] * visible}

    for event in events:
        if type(event) in (Enter, Leave):
            walk(event.person, getattr(event, "room", None))
        elif type(event) is Tell:
            note(event, event.claim, None if event.listener is None else {event.person, event.listener})
        elif type(event) is Change:
            true["state"] = event.state
            note(event, true)
        else:
            if type(event) is Carry:
                true.update(room=event.room, container="")
                note(event, in_sight())
                walk(event.person, event.room)
            true["container"] = event.container
            note(event, in_sight())
    return story


def read(text, lexicon):
    """The names, the first facts, whether the state shows, and the events of a story of either split."""
    opening, *sentences = text.rstrip(".").split(". ")[2:]
    names = list(dict.fromkeys(re.findall(r"\b[A-Z]\w+", opening)))
    states = [state for trait in lexicon.traits for state in trait.states]
    kinds = {"room": lexicon.rooms, "container": lexicon.containers, "state": states}

    def facts(clause):
        return {kind: word for word in re.findall(r"\w+", clause) for kind, words in kinds.items() if word in words}

    def people(clause):
        return [names.index(word) for word in re.findall(r"\w+", clause) if word in names]

    events = []
    for sentence in sentences:
        action, *asides = sentence.split("; ")
        twists = {"distracted" if re.search("daydream|distracted", a) else "watcher": people(a)[0] for a in asides}
        (person, *listener), named = people(action), facts(action)
        if " that " in action:
            lie = bool(re.search("lies|dishonest", action))
            events.append(Tell(person, *listener or [None], facts(action.partition(" that ")[2]), lie, **twists))
        elif re.search("carries|brings", action):
            events.append(Carry(person, named["room"], named["container"]))
        elif "state" in named:
            events.append(Change(person, named["state"], **twists))
        elif "container" in named:
            events.append(Put(person, named["container"], **twists))
        else:
            events.append(Enter(person, named["room"]) if named else Leave(person))
    return names, facts(opening), not re.search("not show|no visible", opening), events
