"""Stories as text. The splits share no thing and no sentence."""

from tomflow_synth.scenarios.variants import Task
from tomflow_synth.scenarios.world import Story
from tomflow_synth.splits import Split

WORDS: dict[Split, dict[str, list[str]]] = {
    "train": {
        "room": "kitchen hall garage office attic studio".split(),
        "thing": "ball key apple coin book ring spoon hat".split(),
        "container": "box jar chest tub pot bin crate barrel".split(),
        "contents": "popcorn buttons marbles nails rice stamps pasta crayons".split(),
    },
    "test": {
        "room": "cellar lounge pantry shed library workshop".split(),
        "thing": "pen watch lemon ticket sock shell brush comb".split(),
        "container": "case cabinet canister urn trunk cupboard locker drum".split(),
        "contents": "chocolate pebbles screws lentils feathers corks walnuts beads".split(),
    },
}

# Doubled braces are the slots that stay open for the scenario.
_SHARED: dict[Split, dict[str, str]] = {
    "train": {
        "opening": "{0}, {1} and {2} are in the {{room}}, where those present see whatever is not done in private.",
        "opaque": "All containers there are kept shut, and nobody can see through them.",
        "containers": "All containers there are kept shut. They are made of clear glass, and the table of solid wood.",
        "table": "All containers there are kept shut. They are made of solid wood, and the table of clear glass.",
        "reading": "{illiterate} cannot read. {0} and {1} can, and they believe what a new label says.",
        "leave": "{person} leaves.",
        "enter": "{person} comes back.",
        "look": "{person} looks closely at everything, but opens nothing.",
        "look_at_label": "{person} looks closely at everything, the label too, but opens nothing.",
    },
    "test": {
        "opening": "{0}, {1} and {2} stand inside the {{room}}. Anyone inside notices all that happens there openly.",
        "opaque": "Anything used for storage is opaque and stays closed.",
        "containers": "The shelves are thick steel. Anything used for storage is transparent plastic and stays closed.",
        "table": "The shelves are transparent plastic. Anything used for storage is thick steel and stays closed.",
        "reading": "{0} and {1} are literate and take any fresh note at its word, while {illiterate} is illiterate.",
        "leave": "{person} steps outside.",
        "enter": "{person} returns.",
        "look": "Without touching anything, {person} inspects the whole room.",
        "look_at_label": "Without touching anything, {person} inspects the whole room, including the note.",
    },
}
_BY_TASK: dict[tuple[Split, Task], dict[str, str]] = {
    ("train", "transfer"): {
        "put": "{person} puts the {{thing}} in the {value}.",
        "put_again": "{person} moves the {{thing}} to the {value}.",
        "label": '{person} sticks a label on the door: "The {{thing}} is now in the {value}."',
        "open": "{person} peeks into every container, letting nobody else see inside.",
        "tell": "{person} whispers that the {{thing}} is in the {value}. Only {listener} hears it, and believes it.",
        "question": "Where will {person} look for the {{thing}} first?",
        "option": "in the {value}",
    },
    ("test", "transfer"): {
        "put": "{person} stores the {{thing}} inside the {value}.",
        "put_again": "{person} takes the {{thing}} out and places it inside the {value}.",
        "label": '{person} pins a note to the wall, saying "The {value} has the {{thing}} from today."',
        "open": "{person} checks inside each storage place, and shows no one.",
        "tell": '{listener} trusts {person}, who says for {listener}\'s ears alone: "The {value} has the {{thing}}."',
        "question": "Where does {person} expect to find the {{thing}}?",
        "option": "inside the {value}",
    },
    ("train", "contents"): {
        "put": "{person} fills the empty {{container}} with {value}.",
        "put_again": "{person} empties the {{container}} and fills it with {value}.",
        "label": '{person} sticks a label on the {{container}}: "Just refilled with {value}."',
        "open": "{person} then peeks into the {{container}}, letting nobody else see inside.",
        "tell": "{person} whispers that the {{container}} holds {value}. Only {listener} hears it, and believes it.",
        "question": "What does {person} think is in the {{container}}?",
        "option": "{value}",
    },
    ("test", "contents"): {
        "put": "{person} loads {value} into an unused {{container}}.",
        "put_again": "{person} replaces what the {{container}} contains with {value}.",
        "label": '{person} tapes a note to the {{container}}, saying "Contents changed to {value}."',
        "open": "Afterwards {person} checks inside the {{container}}, and shows no one.",
        "tell": '{listener} trusts {person}, who says for {listener}\'s ears alone: "In fact it contains {value}."',
        "question": "What does {person} expect the {{container}} to contain?",
        "option": "{value}",
    },
}


def phrases(split: Split, task: Task) -> dict[str, str]:
    return _SHARED[split] | _BY_TASK[split, task]


def tell(story: Story, split: Split, task: Task) -> str:
    """With `{room}`, `{thing}` and `{container}` left open."""
    say = phrases(split, task)
    sentences = [say["opening"].format(*story.people), say[story.glass or "opaque"].format()]
    if story.illiterate:
        readers = [person for person in story.people if person != story.illiterate]
        sentences.append(say["reading"].format(*readers, illiterate=story.illiterate))
    later: dict[str, str] = {}
    for event in story.events:
        sentence = say[later.get(event.kind, event.kind)]
        sentences.append(sentence.format(person=event.person, value=event.value, listener=event.listener))
        later |= {"put": {"put": "put_again"}, "label": {"look": "look_at_label"}}.get(event.kind, {})
    return " ".join(sentences)
