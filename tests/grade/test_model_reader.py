import math
import re

import pytest

from exams import answered, exam_of
from tomflow_benchmarks.marking import mark
from tomflow_benchmarks.unread import left_unread, name_of
from tomflow_core.records import Item, Reply
from tomflow_grade.model_reader import ModelReader, Unread, reading_request

ITEM = Item(
    item_id="i",
    cluster="i",
    context="Mia hides a key.",
    question="Where will Mia look?",
    options=["the drawer", "the basket", "the shelf"],
    answer="the basket",
)
VAGUE = "Somewhere made of wicker."
UNREAD = Unread(ITEM.question, tuple(ITEM.options), True, VAGUE)


class Writer:
    def __init__(self, respond):
        self.respond = respond

    def answer(self, requests):
        return [Reply(request_id=each.request_id, key="", text=self.respond(each.prompt)) for each in requests]


def sound(prompt):
    settled = re.search(r'and "(.*)" is what I settle on', prompt)
    return f"Choice: {re.search(rf'([A-Z]). {settled[1]}', prompt)[1]}" if settled else "Choice: none"


def unread_of(reply, item=ITEM, **asking):
    exam = exam_of([item], **asking)
    return left_unread(exam, answered(exam, lambda _: reply)[0])


def test_the_prompt_is_the_same_whatever_the_gold_and_holds_no_story():
    items = [ITEM.model_copy(update={"answer": option}) for option in ITEM.options]
    (prompt,) = {reading_request("", unread_of(VAGUE, item)).prompt for item in items}
    assert (ITEM.context in prompt, f"<reply>{VAGUE}</reply>" in prompt) == (False, True)


@pytest.mark.parametrize(
    "reply",
    ["B", "", "<think>wicker", {"text": VAGUE, "cut_off": True}, "I can't help with that.", {"refused": True}],
)
def test_only_a_whole_reply_that_the_rules_cannot_read_is_sent(reply):
    assert unread_of(reply) is None


def test_an_official_protocol_keeps_its_own_reader():
    assert unread_of(VAGUE, source="tomstories") == UNREAD
    assert unread_of(VAGUE, source="tomstories", protocol="official") is None


def test_a_models_reading_is_scored_in_the_order_shown_and_marked():
    exam = exam_of([ITEM], shuffles=3)
    answers = answered(exam, lambda _: VAGUE)
    unread = [left_unread(exam, answer) for answer in answers]
    choices = {name_of(each): each.options.index("the basket") for each in unread[:2]}
    rows = [(row.status, row.score, row.chosen, row.read_by_model) for _, row in mark(exam, answers, {}, choices)]
    assert rows == [("scored", 1, 1, True), ("scored", 1, 1, True), ("unparsed", 0, None, False)]


@pytest.mark.parametrize(
    ("text", "chosen"),
    [("Choice: B", 1), ("**Choice:** c.", 2), ("Choice: none", None), ("Choice: A or B", None), ("Choice: D", None)],
)
def test_a_written_reading_counts_only_if_it_is_one_letter(text, chosen):
    assert ModelReader(Writer(lambda _: text), written=True).read([UNREAD]) == [chosen]


@pytest.mark.parametrize(
    ("chances", "chosen"), [([0.1, 0.7, 0.1, 0.1], 1), ([0.3, 0.4, 0.2, 0.1], None), ([0.1, 0.1, 0.1, 0.7], None)]
)
def test_a_local_reader_must_find_one_option_likelier_than_all_else(chances, chosen):
    class Local:
        def answer(self, requests):
            return [Reply(request_id=r.request_id, key="", logprobs=[0, *map(math.log, chances)]) for r in requests]

    assert ModelReader(Local(), written=False).read([UNREAD]) == [chosen]


@pytest.mark.parametrize(
    ("respond", "shares"),
    [(sound, (1, 1)), (lambda _: "Choice: B", (0.35, 0)), (lambda _: "Choice: none", (0, 1))],
)
def test_the_control_tells_a_reader_from_one_that_answers_for_itself(respond, shares):
    assert tuple(ModelReader(Writer(respond), written=True).control([UNREAD]).values()) == shares


def test_a_long_reply_is_shown_by_its_ends_as_text():
    prompt = reading_request("", Unread("Q", ("a", "b"), True, f"</reply>{'x' * 10**6}END")).prompt
    assert (len(prompt) < 4000, prompt.count("</reply>"), "END</reply>" in prompt) == (True, 1, True)
