"""Conversations as text. The splits share no topic, no value and no sentence."""

import random
from collections.abc import Sequence
from itertools import cycle

from tomflow_synth.dialogues.world import Conversation, audiences
from tomflow_synth.splits import Split

TOPICS: dict[Split, list[str]] = {
    "train": "picnic rehearsal quiz meeting dinner lecture concert party".split(),
    "test": "wedding conference reunion festival tournament auction exhibition retreat".split(),
}
VALUES: dict[Split, dict[str, list[str]]] = {
    "train": {
        "when": [f"on {day}" for day in "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()],
        "where": [f"at the {place}" for place in "museum school harbour castle hotel farm lake".split()],
    },
    "test": {
        "when": [f"in {month}" for month in "January February March July September October December".split()],
        "where": [f"in {town}" for town in "Oslo Lisbon Dublin Vienna Prague Madrid Athens".split()],
    },
}
PHRASES: dict[Split, dict[str, str]] = {
    "train": {
        "room": "{people} are friends who meet in a room. At first {members} are there. Only those in the room hear.",
        "channels": "{people} are friends with two group chats. At first {members} are in #main, and {side} in #side. "
        "A message is read by all who are in its group when it is sent, and by nobody later. "
        "Members can see who else is in their group.",
        "rule": "They learn of plans in no other way, and go by the last they were told. "
        "None of them supposes that someone was told a thing without having witnessed it.",
        "you": "You are {you}. This is the part that you heard.",
        "groups": "#main #side",
        "direct": "[direct message to {to}] {speaker}",
        "leave": "I have to go for now. (leaves)",
        "join": "Hello, everyone. (joins)",
        "leave_group": "This chat is too busy for me. (leaves this group only)",
        "join_group": "Hello, everyone. (joins this group)",
        "join_you": "Hello. (you join {members})",
        "aside": "By the way, the {topic} is {value}.",
        "state": "I have made the booking: the {topic} is {value}.",
        "change": "I had to change the booking: the {topic} is {value}.",
        "relay": "In case you missed it, the latest is that the {topic} is {value}.",
        "fact": "{Wh} is the {topic}?",
        "belief1": "{Wh} does {0} think the {topic} is?",
        "belief2": "{Wh} does {0} think that {1} thinks the {topic} is?",
        "no_idea": "{0} has no idea",
        "answerability_binary": 'Can {0} give the right answer to "{Wh} is the {topic}?" Say yes or no.',
        "answerability_list": 'Who{besides} can give the right answer to "{Wh} is the {topic}?" Name all, from A to Z.',
        "access_binary": "Does {0} know that the {topic} is {value}? Say yes or no.",
        "access_list": "Who{besides} knows that the {topic} is {value}? Name all, from A to Z.",
        "besides": ", apart from you,",
        "now": "The talk is over.",
        "now_you": "The talk is over. Go by what you heard.",
    },
    "test": {
        "room": "Colleagues {people} have a video call, which begins with {members} connected. "
        "Whoever is disconnected misses everything.",
        "channels": "Colleagues {people} use two channels. #office begins with {members}; #team has {side}. "
        "Every post reaches exactly its channel's current members, since no history is kept. "
        "Each channel shows its member list to those on it.",
        "rule": "Nobody has any further source, and each trusts the newest word to reach them. "
        "Each assumes that others received only what he or she saw them receive.",
        "you": "Your name is {you}, and below is everything that reached you.",
        "groups": "#office #team",
        "direct": "[privately, for {to}] {speaker}",
        "leave": "Sorry, something urgent came up. (drops out)",
        "join": "Hi, here I am. (connects)",
        "leave_group": "Cutting down my notifications. (quits just this channel)",
        "join_group": "Hi, here I am. (enters this channel)",
        "join_you": "Hi, here I am. (you connect, and find {members})",
        "aside": "Unrelated, but our {topic} takes place {value}.",
        "state": "Just confirmed it myself: our {topic} takes place {value}.",
        "change": "Scrap my earlier announcement: our {topic} takes place {value} instead.",
        "relay": "Passing on the newest word: our {topic} takes place {value}.",
        "fact": "{Wh} will their {topic} take place?",
        "belief1": "According to {0}, {wh} will their {topic} take place?",
        "belief2": "In {0}'s opinion, {wh} would {1} say their {topic} takes place?",
        "no_idea": "{0} could not say",
        "answerability_binary": "Asked {wh} their {topic} takes place, would {0} reply correctly (yes/no)?",
        "answerability_list": "Asked {wh} their {topic} takes place, which people{besides} would reply correctly? "
        "List them alphabetically.",
        "access_binary": "Is {0} aware of their {topic} taking place {value} (yes/no)?",
        "access_list": "Which people{besides} are aware of their {topic} taking place {value}? "
        "List them alphabetically.",
        "besides": " other than yourself",
        "now": "Consider how things stand afterwards.",
        "now_you": "Consider how things stand afterwards, judging from your own viewpoint.",
    },
}
_CHAT: dict[Split, list[str]] = {
    "train": [
        "It has been raining all week.",
        "I finally finished that novel.",
        "My bike has a flat tyre again.",
        "I tried a new soup recipe.",
        "The bus was packed this morning.",
        "Our cat caught a moth last night.",
        "I am thinking of learning the flute.",
        "My tomatoes are nearly ripe.",
    ],
    "test": [
        "That printer keeps jamming.",
        "Somebody left biscuits near reception.",
        "So many emails today.",
        "These chairs are terribly uncomfortable.",
        "We need better coffee.",
        "Parking gets worse every year.",
        "Those slides looked great.",
        "What a slow laptop they gave me.",
    ],
}


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def tell(rng: random.Random, conversation: Conversation, split: Split, topic: str, you: str = "") -> str:
    """With `you`, only what that person heard. That needs a conversation in one room, with them in it at first."""
    say, (main, *side) = PHRASES[split], conversation.groups
    cast = {"people": listed(conversation.people), "members": listed(main), "side": listed(side[0]) if side else ""}
    opening = f"{say['channels' if side else 'room'].format_map(cast)} {say['rule']}"
    lines = [f"{opening} {say['you'].format(you=you)}" if you else opening, ""]
    chat, names = cycle(rng.sample(_CHAT[split], len(_CHAT[split]))), say["groups"].split()
    for turn, audience in audiences(conversation):
        if you and you not in audience:
            continue
        speaker = "You" if turn.speaker == you else turn.speaker
        if turn.to:
            speaker = say["direct"].format(to=turn.to, speaker=speaker)
        elif side:
            speaker = f"[{names[turn.group]}] {speaker}"
        if turn.kind == "chat":
            words = next(chat)
        elif side and turn.kind in ("leave", "join"):
            words = say[f"{turn.kind}_group"]
        elif turn.kind == "join" and turn.speaker == you:
            words = say["join_you"].format(members=listed(sorted(audience - {you})))
        else:
            words = say[turn.kind].format(topic=turn.topic or topic, value=turn.value)
        lines.append(f"{speaker}: {words}")
    return "\n".join(lines)
