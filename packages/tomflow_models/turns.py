"""What a chat template writes between a user's message and the answer to it."""

from collections.abc import Collection
from dataclasses import dataclass

from tomflow_core.errors import TomflowError

THINK, END_THINK = "<think>", "</think>"
"""Replies are stored with these marks around a thought, whichever marks the model has."""

_MARKS = {THINK: END_THINK, "<thinking>": "</thinking>", "[THINK]": "[/THINK]", "<seed:think>": "</seed:think>"}
_CHANNELS = {"<|channel|>final<|message|>": "<|channel|>analysis<|message|>"}
"""By the channel of answers, that of thoughts."""


@dataclass(frozen=True)
class Thought:
    """How a model marks off its reasoning."""

    opener: str
    """Empty if it is not known."""
    closer: str
    implied: bool
    """A reply is a thought until `closer`, whether or not it writes `opener`."""
    hidden: bool
    """The marks hold special tokens, which a reply's text would not show."""

    @property
    def needs_marks(self) -> bool:
        """The reply's own text would not tell its thought from its answer."""
        return self.implied or self.hidden


@dataclass(frozen=True)
class Turn:
    """Each text follows the user's message."""

    opening: str = ""
    """After it the model writes as it likes."""
    answering: str = ""
    """After it comes the answer: a thought has been closed, or the channel of answers chosen."""
    space: str = ""
    """Between `answering` and the answer. It is part of the answer's first token."""
    thought: Thought | None = None

    @property
    def opens_thought(self) -> bool:
        return bool(
            self.thought and self.thought.opener and _is_open(self.opening, self.thought.opener, self.thought.closer)
        )

    def holds_thought(self, answer: str) -> bool:
        """Whether a training answer brings reasoning of its own, for which the thought must stay open."""
        return bool(self.thought) and END_THINK in answer

    def with_thought(self, answer: str) -> tuple[str, str, str, str]:
        """An answer that holds a thought, as the model would write it: markup, the thought, markup and the rest."""
        assert self.thought
        if not self.thought.opener:
            raise TomflowError(
                "tomflow does not know how this model's chat template marks a thought. "
                "Train it on answers without <think>, and for GRPO set `format: answer`."
            )
        thought, _, rest = answer.lstrip().removeprefix(THINK).partition(END_THINK)
        if self.opens_thought:
            return self.opening, thought.lstrip(), self.thought.closer, rest
        if self.thought.implied:  # Each channel is a message of its own.
            return self.opening + self.thought.opener, thought.strip(), self.answering, rest.lstrip()
        return self.opening + self.thought.opener, thought, self.thought.closer, rest


def read_turn(opening: str, answered: str, template: str, special: Collection[str]) -> Turn:
    """From what a template writes after a user's message: to ask for a reply, and before a finished reply's text."""
    lead = answered.removeprefix(opening) if answered.startswith(opening) else ""
    answering = opening + lead.rstrip(" ")
    space = lead[len(lead.rstrip(" ")) :]
    for opener, closer in _MARKS.items():
        hidden = closer in special
        if _is_open(opening, opener, closer):
            # DeepSeek-R1's template leaves the thought out of a finished turn, marks and all.
            gap = opening[len(opening.rstrip()) :]
            if closer not in lead:
                answering, space = answered if closer in answered else opening + gap + closer + 2 * gap, ""
            return Turn(opening, answering, space, Thought(opener, closer, implied=True, hidden=hidden))
        if closer in opening:
            return Turn(opening, answering, space)
        if closer in lead or (hidden and closer in template):
            return Turn(opening, answering, space, Thought(opener, closer, implied=False, hidden=hidden))
    if any(token in lead for token in special):
        # The model chooses a channel, as gpt-oss does. What it writes on any but that of answers is reasoning.
        opener = _CHANNELS.get(lead, "")
        return Turn(opening, answering, space, Thought(opener, lead.strip(), implied=True, hidden=True))
    return Turn(opening, answering, space)


def _is_open(text: str, opener: str, closer: str) -> bool:
    return opener in text.rpartition(closer)[2]
