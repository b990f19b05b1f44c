import pytest

import references
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_models.engine import LocalEngine, story_chunks
from tomflow_models.settings import InferenceSettings


def ask(checkpoint, **request):
    (reply,) = LocalEngine(checkpoint, InferenceSettings()).answer([Request(request_id="r", **request)])
    return reply


@pytest.mark.parametrize(
    ("prompt", "options", "context"),
    [
        ("Look in the", [" box", " basket"], "Look in the"),
        ("Answer: ", ["A", "B"], "Answer:"),
        ("Answer: ", ["the box", "zoo"], "Answer:"),  # Only the first merges with the space.
        ("Answer:\n", ["A", "B"], "Answer:\n"),
        ("Look in the bas", ["ket", "s"], "Look in the"),
    ],
)
def test_a_token_that_spans_the_join_is_scored(tiny, encoder, prompt, options, context):
    model, start = references.load(tiny), len(encoder.tokenizer(context)["input_ids"])
    expected = [references.logprob(model, encoder.tokenizer(prompt + option)["input_ids"], start) for option in options]
    assert max(expected) < 0
    assert ask(tiny, mode="choice", prompt=prompt, candidates=options).logprobs == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "request_", [{"mode": "generate", "max_tokens": 9}, {"mode": "choice", "candidates": [" a" * 9]}]
)
def test_a_prompt_that_does_not_fit_is_named_and_never_cut(tiny, request_):
    with pytest.raises(TomflowError, match=r"at most 4096 tokens, too few for r \(4100 tokens\)"):
        ask(tiny, prompt=" the" * 4090, **request_)


class Scripted:
    """A backend that says one text, token by token."""

    chunk_size = 1

    def __init__(self, ids):
        self.ids = ids
        self.facts = {}

    def generate(self, prompts):
        end = next(end for end in range(1, len(self.ids) + 1) if prompts[0].finished(self.ids[:end]))
        yield 0, self.ids[:end]


@pytest.mark.parametrize(
    ("said", "text", "cut_off"),
    [
        (" the box\nQuestion: and", "the box", False),
        ("\n\n the box\n and", "the box", False),
        (" the box</s> and", "the box", False),
        (" the box and the box and the", "the box and the box and", True),
        (" the box and the box</s>", "the box and the box", False),
    ],
)
def test_a_reply_ends_at_its_stop(tiny, encoder, said, text, cut_off):
    engine = LocalEngine(tiny, InferenceSettings())
    engine._backend = Scripted(encoder.tokenizer(said, add_special_tokens=False)["input_ids"])
    (reply,) = engine.answer([Request(request_id="r", mode="generate", prompt="Answer:", max_tokens=6, stop=["\n"])])
    assert (reply.text, reply.cut_off) == (text, cut_off)


def test_chunks_end_between_stories():
    prompts = [f"Story {story}, told at length. Question {n}" for n in range(7) for story in range(30)]
    chunks = list(story_chunks([Request(request_id=p, mode="generate", prompt=p) for p in prompts], 32))
    assert sorted(request.prompt for chunk in chunks for request in chunk) == sorted(prompts)
    assert max(map(len, chunks)) <= 32
    assert sum(len({request.prompt.partition(",")[0] for request in chunk}) for chunk in chunks) == 30


@pytest.mark.lengthy
def test_one_story_with_5000_questions_is_answered_within_the_token_budget(tiny, encoder):
    story = "Sam puts the ball in the box and leaves the room. " * 12
    requests = [
        Request(request_id=str(n), mode="choice", prompt=f"{story}{n}?", candidates=[" yes", " no"])
        for n in range(5000)
    ]
    engine = LocalEngine(tiny, InferenceSettings(batch_tokens=128))
    list(engine.answer([requests[-1]]))
    passes = references.count_tokens(engine._backend._model)
    replies = {reply.request_id: reply for reply in engine.answer(requests)}
    assert len(replies) == 5000
    assert max(passes) <= 128 < len(encoder.prompt(story))
    assert sum(passes) < 5000 * 3 + 20 * len(encoder.prompt(story))
    model = references.load(tiny)
    for request in requests[::500]:
        expected = [references.logprob(model, s.ids, s.start) for s in encoder.spans(request.prompt, [" yes", " no"])]
        assert replies[request.request_id].logprobs == pytest.approx(expected, abs=1e-4)


def test_a_mean_per_token_is_not_served_from_the_sums_key(tiny, encoder):
    engine, texts = LocalEngine(tiny, InferenceSettings()), [" a", " in the old basket"]
    total, mean = (
        Request(request_id="r", mode="choice", prompt="Look", candidates=texts, per_token=each)
        for each in (False, True)
    )
    lengths = [len(span.ids) - span.start for span in encoder.spans("Look", texts)]
    (totals,), (means,) = engine.answer([total]), engine.answer([mean])
    assert lengths[1] > lengths[0]
    assert [a * n for a, n in zip(means.logprobs, lengths, strict=True)] == pytest.approx(totals.logprobs)
    assert means.key != totals.key
