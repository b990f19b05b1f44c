import socket
import threading
import time
from email.utils import formatdate

import pytest

from services import TOKENS, completion, failure, service
from studies import running
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_models.engine import LocalEngine
from tomflow_models.hosted import HostedEngine, open_hosted
from tomflow_models.settings import Checkpoint, InferenceSettings, ModelSettings

KEY = "sk-test-0123456789"


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def replies(url, count=1, model=None, request=None, **api):
        fields = {"mode": "generate", "max_tokens": 10, **(request or {})}
        requests = [Request(request_id=f"r{n}", prompt=f"Is it in box {n}?", **fields) for n in range(count)]
        with open_hosted(
            ModelSettings(**{"source": "m", **(model or {})}, api={"base_url": url, **api}), tmp_path
        ) as engine:
            return list(engine.answer(requests))

    return replies


def test_requests_run_together_but_never_more_than_allowed(ask):
    together = threading.Barrier(3, timeout=60)

    def respond(call):
        together.wait()
        return call.prompt

    with service(respond) as server:
        replies = ask(server.url, 12, concurrency=3)
    assert [reply.text for reply in replies] == [f"Is it in box {n}?" for n in range(12)]
    assert (server.most_open, {call.key for call in server.calls}) == (3, {f"Bearer {KEY}"})
    assert {(reply.served, reply.date[:4], reply.tokens) for reply in replies} == {
        ("served-1", str(time.gmtime().tm_year), TOKENS)
    }


@pytest.mark.parametrize("as_date", [False, True])
@pytest.mark.lengthy
def test_retry_after_is_respected(ask, as_date):
    def respond(call):
        wait = formatdate(call.at + 2.5, usegmt=True) if as_date else 1.5
        return failure(429, retry_after=wait) if call.number == 0 else "fine"

    with service(respond) as server:
        assert ask(server.url)[0].text == "fine"
    first, second = server.calls
    assert second.at - first.at >= 1.5


@pytest.mark.parametrize(
    "fault",
    [None, failure(503), (200, b"<html>busy</html>", {}), (200, {"choices": []}, {})],
)
def test_a_passing_fault_is_tried_again_and_never_taken_for_a_reply(ask, fault):
    with service(lambda call: fault if call.number < 2 else "fine") as server:
        with pytest.raises(TomflowError, match=r"r0: .* failed 1 times"):
            ask(server.url, retries=0)
        assert ask(server.url, retries=1)[0].text == "fine"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (failure(401, f"Incorrect API key provided: {KEY}"), r"HTTP 401: .*\[key\].* Check the key in OPENAI_API_KEY"),
        (failure(429, code="insufficient_quota"), "HTTP 429: .*insufficient_quota"),
        (completion("half", "error"), "sent no usable completion"),
        (failure(429, retry_after=7200), "asks to wait 120 minutes"),
        (failure(400, "Use max_completion_tokens"), "set `reasoning_tokens`"),
    ],
)
def test_a_lasting_fault_stops_at_once_and_does_not_quote_the_key(ask, fault, message):
    with service(lambda _: fault) as server, pytest.raises(TomflowError, match=message) as error:
        ask(server.url, 5, concurrency=1)
    assert (len(server.calls), KEY in str(error.value)) == (1, False)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (completion(None, refusal="I will not."), ("I will not.", True, False, "")),
        (completion([{"type": "thinking"}, {"type": "text", "text": "B"}]), ("B", False, False, "")),
        (completion("", "content_filter"), ("", True, False, "")),
        (completion("It is in", "length"), ("It is in", False, True, "")),
        (completion(None, "length", reasoning_content="Hm"), ("", False, True, "Hm")),
        (completion(f"\n{KEY}", reasoning="So"), ("[key]", False, False, "So")),
    ],
)
def test_refusals_cut_off_replies_and_reasoning_are_told_apart(ask, answer, expected):
    with service(lambda _: answer) as server:
        (reply,) = ask(server.url)
    assert (reply.text, reply.refused, reply.cut_off, reply.reasoning) == expected


def test_a_filtered_prompt_is_a_refusal(ask):
    with service(lambda _: failure(400, code="content_filter")) as server:
        assert ask(server.url)[0].refused


def test_a_reasoning_model_gets_room_to_think_and_no_temperature(ask):
    with service(lambda _: "A") as server:
        ask(server.url, reasoning_tokens=500, options={"reasoning_effort": "low"})
        ask(server.url)
    reasoning, usual = ({k: v for k, v in call.body.items() if k != "messages"} for call in server.calls)
    assert reasoning == {"model": "m", "max_completion_tokens": 510, "reasoning_effort": "low"}
    assert usual == {"model": "m", "max_tokens": 10, "temperature": 0}


def test_the_budget_holds_over_runs_and_nothing_is_paid_for_twice(ask):
    with service(lambda _: "A") as server:
        for _ in range(2):
            with pytest.raises(TomflowError, match="has used 900 of its budget of 1,000 tokens"):
                ask(server.url, 30, token_budget=1000)
            assert len(server.calls) * TOKENS == 900
        assert len(ask(server.url, 30, token_budget=2000)) == 30
    assert len({call.prompt for call in server.calls}) == len(server.calls) == 30


@pytest.mark.parametrize("fault", [failure(503), failure(429, retry_after=600)])
def test_a_failure_ends_the_other_requests_waiting(ask, fault, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda *_: 1200)
    together, start = threading.Barrier(2, timeout=60), time.monotonic()

    def respond(call):
        together.wait()
        return fault if call.number else failure(400)

    with service(respond) as server, pytest.raises(TomflowError, match="HTTP 400"):
        ask(server.url, 2, concurrency=2)
    assert len(server.calls) == 2
    assert time.monotonic() - start < 60


def test_replies_that_are_under_way_at_a_failure_are_kept(ask):
    together, failed = threading.Barrier(4, timeout=60), threading.Event()

    def respond(call):
        if call.number < 4 and together.wait() == 0:
            threading.Timer(0.3, failed.set).start()
            return failure(400)
        failed.wait(60)
        return "A"

    with service(respond) as server:
        with pytest.raises(TomflowError, match="The replies so far are kept"):
            ask(server.url, 8, concurrency=4)
        ask(server.url, 8)
    assert len(server.calls) == 8 + 1


def test_two_jobs_at_once_do_not_pay_for_the_same_request(ask):
    with service(lambda _: time.sleep(0.1) or "A") as server:
        jobs = [threading.Thread(target=ask, args=(server.url, 6)) for _ in range(2)]
        for step in ("start", "join"):
            for job in jobs:
                getattr(job, step)()
    assert len(server.calls) == 6


def test_another_sample_or_revision_is_asked_anew(ask):
    with service(lambda call: str(call.number)) as server:
        changes = [{}, {"request": {"sample": 2}}, {"model": {"revision": "june"}}, {"concurrency": 2}]
        assert [ask(server.url, **each)[0].text for each in changes] == ["0", "1", "2", "0"]


def test_a_requests_key_stays_as_released():
    """A change here makes every user pay again."""
    engine = HostedEngine(ModelSettings(source="m", api={"base_url": "http://127.0.0.1/v1"}))
    assert engine.key(Request(request_id="r", mode="generate", prompt="Why?", max_tokens=8))[:16] == "2707feb0fced9237"


@pytest.mark.slow
def test_a_real_server_gives_the_local_engines_replies(ask, tiny, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["transformers", "serve", tiny.base.path, "--host", "127.0.0.1", "--port", port, "--device", "cpu"]
    with running(tmp_path, *command, "--dtype", "float32") as server:
        server.until(lambda: _listens(port), every=0.3)
        for name in ("chat", "plain"):
            model = {"source": str(tiny.base.path), "format": name}
            hosted = ask(f"http://127.0.0.1:{port}/v1", 3, model, concurrency=1)
            requests = [
                Request(request_id=f"r{n}", mode="generate", prompt=f"Is it in box {n}?", max_tokens=10)
                for n in range(3)
            ]
            local = LocalEngine(Checkpoint(tiny.base, format=name), InferenceSettings()).answer(requests)
            assert {(r.request_id, r.text, r.cut_off) for r in hosted} == {
                (r.request_id, r.text, r.cut_off) for r in local
            }
            assert all(reply.served and reply.tokens > 10 for reply in hosted)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
