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


def encode_rows(examples: Sequence[Example], encoder: Encoder, max_length: int, *, pairs: bool) -> list[Row]:
    """The examples that fit in `max_length` tokens and in the model's context, whole."""
    limit = min(max_length, encoder.context_length or max_length)
    rows = []
    for example in examples:
        answers = [example.chosen]
        if pairs:
            if example.rejected is None:
                raise TomflowError(f"The example {example.example_id} has no rejected answer for DPO.")
            answers.append(example.rejected)
        spans = encoder.training_spans(example.prompt, answers)
        if all(len(span.ids) <= limit for span in spans):
            start = spans[0].start
            rows.append(Row(example.cluster, spans[0].ids[:start], [span.ids[start:] for span in spans]))
    if not rows:
        raise TomflowError(
            f"None of the {len(examples)} training examples fits in {limit} tokens. "
            "Raise `max_length`, or use a model with a longer context."
        )
    return rows
