from dataclasses import replace

import pytest

import references
from tomflow_core.records import Request
from tomflow_models import exactness, tree_attention
from tomflow_models.engine import LocalEngine
from tomflow_models.settings import InferenceSettings
from tomflow_models.transformers_backend import TransformersBackend
from training import trainer_for

STORY = "Sam puts the ball in the box, and Ann moves it to the basket. " * 3
PROMPTS = [f"{STORY}Where is it?", f"{STORY}Who saw that?", *(f"A {n}" for n in range(40))]
REQUESTS = [Request(request_id=p, mode="choice", prompt=p, candidates=[" the box", " no"]) for p in PROMPTS]


@pytest.fixture
def faulty(tiny, tmp_path, monkeypatch):
    """A model whose sliding window the shared path ignores, which only a long prompt can show."""
    mask = tree_attention._Block.mask
    monkeypatch.setattr(tree_attention._Block, "mask", lambda block, _, *rest: mask(block, None, *rest))
    return references.architecture(tiny, tmp_path / "m", "mistral", sliding_window=40)


def assert_right(engine, checkpoint, encoder, requests):
    model, replies = references.load(checkpoint), {reply.request_id: reply for reply in engine.answer(requests)}
    for request in requests:
        spans = encoder.spans(request.prompt, request.candidates)
        expected = [references.logprob(model, span.ids, span.start) for span in spans]
        assert replies[request.request_id].logprobs == pytest.approx(expected, abs=1e-4)


def test_a_fault_past_a_length_is_caught_on_the_longest_prompt(faulty, encoder, caplog, monkeypatch):
    monkeypatch.setattr(TransformersBackend, "chunk_size", 8)
    engine = LocalEngine(faulty, InferenceSettings())
    assert_right(engine, faulty, encoder, REQUESTS[2:])
    assert engine.facts["sharing"] == "on"
    assert_right(engine, faulty, encoder, REQUESTS)
    assert engine.facts["sharing"].startswith("off: its log-probabilities differed from the plain path's")
    assert caplog.text.count("Story sharing is off") == 1


@pytest.mark.parametrize(("max_tokens", "shares"), [(20, True), (80, False)])
def test_the_check_reaches_as_far_as_a_reply_may(faulty, max_tokens, shares):
    engine = LocalEngine(faulty, InferenceSettings())
    list(engine.answer([Request(request_id="r", mode="generate", prompt="Sam puts the ball", max_tokens=max_tokens)]))
    assert (engine.facts["sharing"] == "on") == shares


def test_training_is_checked_too(faulty, tmp_path):
    trainer = trainer_for(faulty, tmp_path)
    assert trainer.sharing.startswith("off: its log-probabilities differed")
    assert "context_ids" not in next(iter(trainer.get_train_dataloader()))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
def test_the_check_tells_rounding_from_a_fault(tiny, faulty, dtype):
    for checkpoint, shares in ((tiny, True), (faulty, False)):
        engine = LocalEngine(replace(checkpoint, dtype=dtype), InferenceSettings())
        list(engine.answer(REQUESTS))
        assert (engine.facts["sharing"] == "on") == shares


def test_the_check_catches_tokens_that_meet_outside_attention(tiny, encoder, tmp_path):
    model_type, changes = references.CONVOLVING
    model = references.load(references.architecture(tiny, tmp_path / "m", model_type, **changes))
    assert exactness.disagreement(model, exactness.sample([encoder.prompt(text) for text in PROMPTS]), 2048) > 0.01


def test_positions_that_depend_on_the_batch_are_not_shared(tiny, encoder, tmp_path):
    rope = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}
    checkpoint = references.architecture(tiny, tmp_path / "m", "llama", rope_parameters=rope)
    assert "dynamic position embeddings" in TransformersBackend(checkpoint, encoder, 2048).facts["sharing"]


def test_the_sample_holds_the_longest_and_a_branch_that_parts_from_it():
    longest, sibling, shortest = [1, 2, 3, 4, 5], [1, 2, 3, 9], [7]
    assert exactness.sample([[1, 2, 3, 4], [1, 8], shortest, sibling, longest]) == [longest, sibling, shortest]


@pytest.mark.parametrize(
    ("others", "second"),
    [([[1, 2, 3, 0], [9]], []), ([[0], [1, 2, 3, 9], [1, 2, 3, 8]], [[1, 2, 3, 8]]), ([[9]], [[9]]), ([[1, 2]], [])],
)
def test_a_second_sequence_is_read_plainly_only_if_the_longest_follows_no_branch_of_its_story(others, second):
    assert exactness.watched([*others, [1, 2, 3, 4, 5]]) == [[1, 2, 3, 4, 5], *second]


@pytest.mark.parametrize("architecture", references.SHARING)
@pytest.mark.parametrize(("second", "unread"), [([*range(10, 70), *[4] * 10], 10), ([10, 99, 5], 3), ([99] * 20, 20)])
def test_the_check_reads_a_story_plainly_once(tiny, tmp_path, architecture, second, unread):
    model_type, changes = references.SHARING[architecture]
    model = references.load(references.architecture(tiny, tmp_path / "m", model_type, **changes))
    longest, read = [*range(10, 70), *[3] * 12], []
    model.register_forward_pre_hook(lambda _, given: read.append(given[0].shape[1]))
    assert exactness.disagreement(model, [longest, second], 2048) < 1e-5
    assert read == [72, unread]


@pytest.mark.parametrize("longest", ["Are both of them sure of it?", "Why is either of them sure of it?"])
def test_a_branch_that_sees_its_neighbour_is_caught_wherever_the_longest_lies(tiny, encoder, monkeypatch, longest):
    mask = tree_attention._Block.mask

    def leaking(block, *arguments):
        made = mask(block, *arguments)
        return made if made is None else made.flip(-1).cummax(-1).values.flip(-1)

    monkeypatch.setattr(tree_attention._Block, "mask", leaking)
    asked = [REQUESTS[0].model_copy(update={"request_id": q, "prompt": STORY + q}) for q in (longest, "How so?")]
    engine = LocalEngine(tiny, InferenceSettings())
    assert_right(engine, tiny, encoder, asked)
    assert engine.facts["sharing"].startswith("off: its log-probabilities differed")
