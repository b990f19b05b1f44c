"""Asking a language model for one of a few labels, and reading which it gave."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tomflow_core.records import Reply, Request
from tomflow_core.slots import filled
from tomflow_grade.text import final_text, plain

_WRITTEN_TOKENS = 64


@dataclass(frozen=True)
class Labels:
    opening: str
    names: Sequence[str]
    """None may be the beginning of another, whose probability it would hold."""
    verdict_only: str = 'Write only "{opening}" and your verdict.'
    space: str = " "

    @property
    def capitalised(self) -> "Labels":
        return replace(self, names=[name.capitalize() for name in self.names])

    def request(self, request_id: str, prompt: str, *, written: bool) -> Request:
        """A hosted model gives no probabilities, so its verdict is `written`."""
        if written:
            prompt += self.space + filled(self.verdict_only, opening=self.opening)
            return Request(request_id=request_id, mode="generate", prompt=prompt, max_tokens=_WRITTEN_TOKENS)
        opening = self.space + self.opening
        candidates = [opening, *(opening + self.space + name for name in self.names)]
        return Request(request_id=request_id, mode="choice", prompt=prompt, candidates=candidates)

    def probabilities(self, reply: Reply) -> list[float]:
        opening, *labels = reply.logprobs
        return [math.exp(label - opening) for label in labels]

    def stated(self, reply: Reply) -> str | None:
        """A written verdict counts only if it is exactly one label."""
        names = {plain(name).lower(): name for name in self.names}
        text, label = plain(final_text(reply.text) or "").lower(), f"({'|'.join(map(re.escape, names))})"
        clauses = re.findall(rf"{re.escape(plain(self.opening).lower())} ?(.*)", text) or [text]
        # The label must end its clause. "1 or 2", "1.5" and "no idea" are no verdicts.
        ending = rf"{label}(?:/{re.escape(self.names[-1])})?(?:$|\n|。|\.(?!\d)| - | \()"
        found = {match and names[match[1]] for match in (re.match(ending, clause) for clause in clauses)}
        return None if reply.refused or len(found) > 1 else found.pop()
