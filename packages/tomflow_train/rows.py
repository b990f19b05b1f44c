"""Examples as token ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from tomflow_core.errors import TomflowError
from tomflow_core.records import Example
from tomflow_models.encoding import Encoder
from tomflow_train.settings import GrpoSettings


@dataclass(frozen=True)
class Row:
    cluster: str
    prompt: list[int]
    answers: list[list[int]]
    """The chosen answer and, in DPO, the rejected one. Each ends with the stop token. GRPO has none."""
    gold: str = ""
    """What GRPO's replies are compared with."""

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
    spans = encoder.training_spans(encoder.asked(example), answers)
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


def encode_prompts(examples: Sequence[Example], encoder: Encoder, settings: GrpoSettings) -> list[Row]:
    """GRPO's rows: the prompts that fit, whole, with room for `max_tokens`."""
    reasons = settings.format == "reasoning"
    limit, rows = _limit(encoder, settings.max_length), []
    for example in examples:
        prompt = encoder.prompt(encoder.asked(example.instructed if reasons else example), thinking=reasons)
        if len(prompt) + settings.max_tokens <= limit:
            _require_winnable(example, encoder, settings)
            rows.append(Row(example.cluster, prompt, [], example.chosen.strip()))
    if examples and not rows:
        raise TomflowError(
            f"None of the {len(examples)} training prompts fits in {limit} tokens with a reply of "
            f"{settings.max_tokens}. Lower `max_tokens`, raise `max_length`, or use a model with a longer context."
        )
    return rows


def _require_winnable(example: Example, encoder: Encoder, settings: GrpoSettings) -> None:
    """Where the right answer cannot be written, a short wrong one is the best reply, and is what would be learned."""
    gold = example.chosen.strip()
    if not gold or "\n" in gold:
        raise TomflowError(f"The answer of the example {example.example_id} is not one line of text, as GRPO needs.")
    reply = f" <think>.</think><answer>{gold}</answer>" if settings.format == "reasoning" else example.chosen
    (span,) = encoder.training_spans(encoder.asked(example), [reply])
    if (needed := len(span.ids) - span.start) > settings.max_tokens:
        raise TomflowError(
            f"The right reply to the example {example.example_id} takes {needed} tokens, "
            f"and `max_tokens` is {settings.max_tokens}. Raise it."
        )


def _limit(encoder: Encoder, max_length: int) -> int:
    return min(max_length, encoder.context_length or max_length)
