"""Asking a language model for one of a few labels, and reading which it gave."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tomflow_core.records import Reply, Request
from tomflow_grade.text import final_text, plain

_WRITTEN_TOKENS = 64


@dataclass(frozen=True)
class Labels:
    opening: str
    names: Sequence[str]
    """None may be the beginning of another, whose probability it would hold."""

    @property
    def capitalised(self) -> "Labels":
        return Labels(self.opening, [name.capitalize() for name in self.names])

    def request(self, request_id: str, prompt: str, *, written: bool) -> Request:
        """A hosted model gives no probabilities, so its verdict is `written`."""
        if written:
            prompt += f' Write only "{self.opening}" and your verdict.'
            return Request(request_id=request_id, mode="generate", prompt=prompt, max_tokens=_WRITTEN_TOKENS)
        candidates = [f" {self.opening}", *(f" {self.opening} {name}" for name in self.names)]
        return Request(request_id=request_id, mode="choice", prompt=prompt, candidates=candidates)

    def probabilities(self, reply: Reply) -> list[float]:
        opening, *labels = reply.logprobs
        return [math.exp(label - opening) for label in labels]

    def stated(self, reply: Reply) -> str | None:
        """A written verdict counts only if it is exactly one label."""
        names = {name.lower(): name for name in self.names}
        text, label = plain(final_text(reply.text) or "").lower(), f"({'|'.join(names)})"
        clauses = re.findall(rf"{self.opening.lower()} ?(.*)", text) or [text]
        # The label must end its clause. "1 or 2", "1.5" and "no idea" are no verdicts.
        ending = rf"{label}(?:/{self.names[-1]})?(?:$|\n|\.(?!\d)| - | \()"
        found = {match and names[match[1]] for match in (re.match(ending, clause) for clause in clauses)}
        return None if reply.refused or len(found) > 1 else found.pop()
