"""Examples as token ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from tomflow_core.errors import TomflowError
from tomflow_core.records import Example
from tomflow_models.encoding import Encoder


@dataclass(frozen=True)
class Row:
    cluster: str
    prompt: list[int]
    answers: list[list[int]]
    """The chosen answer and, in DPO, the rejected one. Each ends with the stop token."""

    @property
    def tokens(self) -> int:
        return sum(len(self.prompt) + len(answer) for answer in self.answers)


def encode_row(example: Example, encoder: Encoder, max_length: int, *, pairs: bool) -> Row | None:
    """None unless it fits in `max_length` tokens and in the model's context, whole."""
    answers = [example.chosen]
    if pairs:
        if example.rejected is None:
            raise TomflowError(f"The example {example.example_id} has no rejected answer for DPO.")
        answers.append(example.rejected)
    spans = encoder.training_spans(example.prompt, answers)
    if any(len(span.ids) > _limit(encoder, max_length) for span in spans):
        return None
    start = spans[0].start
    return Row(example.cluster, spans[0].ids[:start], [span.ids[start:] for span in spans])


def encode_rows(examples: Sequence[Example], encoder: Encoder, max_length: int, *, pairs: bool) -> list[Row]:
    """Those that fit."""
    rows = [row for example in examples if (row := encode_row(example, encoder, max_length, pairs=pairs))]
    if examples and not rows:
        raise TomflowError(
            f"None of the {len(examples)} training examples fits in {_limit(encoder, max_length)} tokens. "
            "Raise `max_length`, or use a model with a longer context."
        )
    return rows


def _limit(encoder: Encoder, max_length: int) -> int:
    return min(max_length, encoder.context_length or max_length)
