"""Reads what the agent did. Every visit becomes walk, open and close, however briefly it is told."""

import re

from tomflow_agents.planning import words
from tomflow_agents.planning.problem import Apartment, Step, Unreadable
from tomflow_agents.planning.words import NAMED, NUMBERED, OBJECT, ROOM, Lexer

_HIS = "(?:his|her)"
_LEXER = Lexer(
    ("", f"(?:(?<=\\. )after that|following this|this time|takes a moment|to conclude {_HIS} actions)"),
    ("", "before moving on to the next(?: one)?|for each cabinet|in (?:succession|turn|that order)|once more"),
    ("", r"(?:shortly )?after(?: inspecting its contents| inspection| s?he's done)?(?=\.)|as well(?! as)"),
    ("", f"concluding {_HIS} {ROOM} (?:activities|tour)"),
    ("B", f"(?:is (?:situated |initially )?|starts )in the {ROOM}"),
    ("H", f"(?:(?:after completing {_HIS} tasks )?in|around|upon reaching|leaves) the {ROOM}"),
    ("S", "(?:do|does|doing) the same|repeat(?:s|ing) (?:the same|this|the) (?:sequence of )?(?:actions?|process)"),
    ("S", f"repeating {_HIS} previous actions|continues (?:this pattern|{_HIS} (?:pattern|actions))(?= with)"),
    ("", f"continues {_HIS} (?:journey|circuit|actions)|by(?= (?:opening|approaching|heading|moving|walking))"),
    ("A", "(?:is (?:now |then )?)?(?:(?:about|preparing|prepares|poised) to open|on the verge of opening)"),
    ("O", "(?:to )?open(?:s|ing)?"),
    ("X", "(?:only to )?(?:closes?|closing|shuts|seals|secures)(?: it (?:shut|closed))?"),
    ("P", f"{NUMBERED}|(?:the|an?|another|a different) {NAMED}|(?<=, ){NAMED}|(?<=and ){NAMED}"),
    ("R", f"the {ROOM}"),
    ("T", f"(?:the|an?) {OBJECT}"),
    ("G", "(?:walk|head|proceed|return|approach)(?:s|es|ing)?|moves?|moving|strides|advances|navigates|ambles|goes"),
    ("G", f"transitions|nears|visits|continues|interacts with|upon reaching|retraces {_HIS} steps"),
    ("G", f"(?:(?:makes|making) )?{_HIS} way|{_HIS} (?:last|final|next) (?:action|destination) is"),
    ("G", "(?:(?:on|over|up) )?(?:towards|to)|straight for|for|in the direction of"),
    ("+", "followed by|as well as"),
    ("w", "with"),
    ("i", "it"),
    ("e", "each(?: one)?|both|them"),
    # Elsewhere these two would tell events out of order.
    ("", r"(?<=\. )after|(?<!\. )before"),
    ("", r"[,.]|s?he|and|then|subsequently|finally|lastly|next|afterwards?|also|too|again|back|there|which|where"),
    ("", "promptly|securely|firmly|sequentially|respectively|specifically|only"),
)
_SEARCH = r"(?:O[ie]?X[ie]e?|Oi?X(?!P)|G?S(?!w))"
_PLACES = r"P(?:\+?P)*"
_PHRASES = {
    "room": r"G+R+",
    "here": "H",
    "object": "G+T",
    "search": rf"(?:G+|\+){_PLACES}{_SEARCH}|G*(?:OX|Sw){_PLACES}(?:OXe|OX(?!P))?|G*O{_PLACES}X[ie]?",
    "more": rf"\+{_PLACES}",
    "reach": "G+PAi|AP",
    "walk": "G+P",
}
_PHRASE = re.compile("|".join(f"(?P<{name}>{symbols})" for name, symbols in _PHRASES.items()))


def read_actions(text: str, apartment: Apartment) -> tuple[str, tuple[Step, ...]]:
    """The first room and the steps. The agent must be called he or she."""
    tokens = list(_LEXER(text))
    symbols = "".join(token.symbol for token in tokens)
    if not symbols.startswith("B"):
        raise Unreadable("unclear actions", "no room to start in")
    walk = _Walk(apartment, words.room_in(tokens[0].text))
    at, last = 1, ""
    while at < len(symbols):
        if last == "reach" or not (match := _PHRASE.match(symbols, at)):
            raise Unreadable("unclear actions", f'"{" ".join(token.text for token in tokens[at : at + 8])}"')
        phrase = match.lastgroup or ""
        targets = [token.text for token in tokens[at : match.end()] if token.symbol in "HPRT"]
        repeats = "S" in match[0] or match[0].startswith("+")
        if repeats and not any(step.verb == "close" for step in walk.steps):
            raise Unreadable("inconsistent actions", f'nothing to repeat with "{targets[0]}"')
        if (phrase == "more" and last not in ("search", "more")) or ("i" in match[0] and len(targets) > 1):
            raise Unreadable("unclear actions", f'what is done with "{targets[-1]}"')
        for target in targets:
            walk.follow(phrase, target)
        at, last = match.end(), phrase
    if not walk.steps:
        raise Unreadable("unclear actions", "no step")
    return walk.start, tuple(walk.steps)


class _Walk:
    def __init__(self, apartment: Apartment, start: str) -> None:
        self.apartment = apartment
        self.start = self.room = self._known(start)
        self.steps: list[Step] = []

    def follow(self, phrase: str, target: str) -> None:
        if phrase == "room":
            self._enter(words.room_in(target))
        elif phrase == "here":
            if words.room_in(target) != self.room:
                raise Unreadable("inconsistent actions", f'"{target}", but the agent is in the {self.room}')
        elif phrase == "object":
            if not any(words.object_in(target) in held for held in self.apartment.contents.values()):
                raise Unreadable("no such object", f'"{target}"')
            self.steps.append(Step("walk to", words.object_in(target)))
        else:
            self._visit(phrase, target)

    def _known(self, room: str) -> str:
        if room not in self.apartment.rooms:
            raise Unreadable("no such place", f'"{room}"')
        return room

    def _enter(self, room: str) -> None:
        if self._known(room) != self.room:
            self.room = room
            self.steps.append(Step("walk to", room))

    def _visit(self, phrase: str, target: str) -> None:
        found = words.candidates(target, self.apartment.contents)
        place = words.only(target, [place for place in found if place.room == self.room] or found)
        if phrase != "walk" and not place.is_container:
            raise Unreadable("inconsistent actions", f"the {place.name} cannot be opened")
        if target.startswith(("another", "a different")) and any(step.target == place for step in self.steps):
            raise Unreadable("no such place", f'"{target}"')
        self._enter(place.room)
        if self.steps[-1:] != [Step("walk to", place)]:
            self.steps.append(Step("walk to", place))
        # To be about to open is to have walked there, as upstream has it.
        if phrase in ("search", "more"):
            self.steps += [Step("open", place), Step("close", place)]
