import json
import signal
import socket
import sys
import threading
import time
from email.utils import formatdate

import pytest

from services import TOKENS, completion, failure, kept_alive, service, without_message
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
    [
        None,
        failure(503),
        (200, b"<html>busy</html>", {}),
        (200, {"choices": []}, {}),
        completion("half", "error"),
        completion("half", "insufficient_system_resource"),
    ],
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
        (failure(400, "Unheard of"), "HTTP 400: .*Unheard of.* `blocked_phrases`"),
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
        (without_message("length"), ("", False, True, "")),
        (completion("B \ud83d", "length", reasoning="\ude00"), ("B \ufffd", False, True, "\ufffd")),
        (completion("B \U0001f600\ud83d"), ("B \U0001f600\ufffd", False, True, "")),
        ((200, b'{"choices": [{"text": "B \xf0\x9f"}]}', {}), ("B \ufffd", False, True, "")),
        (completion(f"\n{KEY}", reasoning="So"), ("[key]", False, False, "So")),
    ],
)
def test_refusals_cut_off_replies_and_reasoning_are_told_apart(ask, answer, expected):
    with service(lambda _: answer) as server:
        (reply,) = ask(server.url)
    assert (reply.text, reply.refused, reply.cut_off, reply.reasoning) == expected


@pytest.mark.parametrize(
    "block",
    [
        failure(400, code="content_filter"),
        failure(400, "Content Exists Risk", "invalid_request_error"),
        failure(400, "Input data may contain inappropriate content.", "data_inspection_failed"),
        failure(403, "Your chosen model requires moderation and your input was flagged", 403),
        failure(200, "Your chosen model requires moderation and your input was flagged", 403),
        without_message("content_filter: PROHIBITED_CONTENT"),
        completion("B, since", "content_filter: RECITATION"),
        completion(None, "SAFETY"),
        failure(400, "Not on our service"),
        failure(500, "Not on our service"),
    ],
)
def test_a_blocked_prompt_is_a_refusal_that_is_cached_and_stops_nothing(ask, block, caplog):
    with service(lambda call: block if "box 1" in call.prompt else "A") as server:
        for _ in range(2):
            replies = ask(server.url, 3, concurrency=1, retries=0, blocked_phrases=["Not on our"])
            assert [(r.text, r.refused, r.blocked) for r in replies] == [
                ("A", False, False),
                ("", True, True),
                ("A", False, False),
            ]
    assert len(server.calls) == 3
    assert caplog.text.count("blocked 1 of 3 prompts, such as r1") == 1


def test_a_broken_reply_counts_against_the_budget_over_runs(ask, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda *_: 0)
    with service(lambda _: completion("half", "error")) as server:
        for what in ("another try", "the next of 1 requests"):
            with pytest.raises(TomflowError, match=f"has used 200 of its budget of 300 tokens, and {what}"):
                ask(server.url, token_budget=300)
    assert len(server.calls) * TOKENS == 200


@pytest.mark.parametrize(
    "overlong",
    [
        completion("A", usage={"prompt_tokens": 10, "completion_tokens": 8000, "total_tokens": 8010}),
        completion("A", usage={"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 8010}),
        (200, {"choices": [{"message": {"content": "A " * 8000}}]}, {}),
    ],
)
def test_a_reply_past_its_limit_stops_the_spending_and_another_field_loses_no_reply(ask, overlong):
    settings = {"reasoning_tokens": 100, "token_budget": 10_000}
    with service(lambda call: "B" if call.body.get("max_tokens") == 110 else overlong) as server:
        with pytest.raises(TomflowError, match=r"wrote 8,000 tokens.* was 110.* `limit_field: max_tokens`"):
            ask(server.url, 5, **settings)
        assert len(server.calls) == 1
        assert [reply.text[0] for reply in ask(server.url, 5, **settings, limit_field="max_tokens")] == list("ABBBB")
        assert len(server.calls) == 5
        assert len(ask(server.url, 6, reasoning_tokens=100, overrun_tokens=7890)) == 6


def test_empty_lines_do_not_hold_a_request_past_its_timeout(ask):
    ended = threading.Event()
    with service(lambda _: kept_alive(ended)) as server:
        with pytest.raises(TomflowError, match=r"no whole answer within the `timeout` of 0\.3 s"):
            ask(server.url, timeout=0.3, retries=0)
        ended.set()
        assert ask(server.url)[0].text == "late"


@pytest.mark.lengthy
def test_ctrl_c_waits_for_no_stuck_request_and_keeps_what_arrives(tmp_path):
    """Of three requests, one is answered before the signal, one just after it, and one only once the command ended."""
    interrupted, ended, folder = threading.Event(), threading.Event(), tmp_path / "here"
    folder.mkdir()
    rows = [{"story": f"Story {n}.", "question": "Where?", "answer": "box"} for n in range(3)]
    (folder / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def respond(call):
        return kept_alive({"1": interrupted, "2": ended}[call.prompt[6]]) if call.prompt[6] != "0" else "box"

    with service(respond) as server:
        command = [sys.executable, "-m", "tomflow", "answer", "items.jsonl", "--model", "m", "--base-url", server.url]
        command += ["--api", "limit_field=max_completion_tokens", "--api", "retries=0"]
        with running(folder, *command, XDG_CACHE_HOME=tmp_path) as first:
            first.until(lambda: len(server.calls) == 3)
            first.send_signal(signal.SIGINT)
            threading.Timer(0.2, interrupted.set).start()
            assert first.wait(timeout=120) == 130
            assert "Traceback" not in first.output
        ended.set()
        with running(folder, *command, XDG_CACHE_HOME=tmp_path) as second:
            second.succeeds()
    assert [call.prompt[6] for call in server.calls[3:]] == ["2"]
    assert all("max_completion_tokens" in call.body for call in server.calls)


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
