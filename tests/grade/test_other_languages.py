"""A reply in another language is read rightly, or not at all."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from tomflow_core.languages import Language, shipped
from tomflow_grade.other_languages import is_refusal_in, matches_in, read_choice_in, read_short_in
from tomflow_grade.text import answer_and_reasons

CASES = YAML(typ="safe").load(Path(__file__).with_name("other_languages.yaml"))
GERMAN = Language(code="de", question="Frage:", answer="Antwort:")


def misread(expected, read):
    found = {reply: read(reply.removesuffix("..."), reply.endswith("...")) for reply in expected}
    return {reply: found[reply] for reply in expected if found[reply] != expected[reply]}


def letter(language, reply, options, cut_off=False, lettered=True):
    chosen = read_choice_in(language, reply, options, lettered=lettered, cut_off=cut_off)
    return None if chosen is None else "ABCDE"[chosen]


@pytest.mark.parametrize("code", CASES)
def test_choices(code):
    own = CASES[code]
    assert not misread(own["choices"], lambda reply, cut_off: letter(shipped(code), reply, own["options"], cut_off))


@pytest.mark.parametrize(("code", "yes", "no"), [("it", "sì", "no"), ("zh", "是", "否")])
def test_yes_and_no_as_options_and_as_a_free_answer(code, yes, no):
    language, cases = shipped(code), CASES[code]["yes_no"]
    assert not misread(cases, lambda reply, _: read_short_in(language, reply, [yes]))
    assert not misread(cases, lambda reply, _: {"A": False, "B": True}.get(letter(language, reply, [no, yes])))


@pytest.mark.parametrize("code", CASES)
def test_short_free_answers(code):
    own = CASES[code]
    assert not misread(own["short"], lambda reply, cut: read_short_in(shipped(code), reply, [own["gold"]], cut_off=cut))


def test_words_that_are_spelled_like_letters_or_like_a_part_of_another_option():
    five, italian, chinese = ["mela", "pera", "uva", "fico", "l'arancia"], shipped("it"), shipped("zh")
    replies = {"E": "E", "E poi mangia.": None, "È l'arancia.": "E", "Un'arancia": "E", "D'altra parte boh.": None}
    assert not misread(replies, lambda reply, _: letter(italian, reply, five))
    replies = {"不知道": "B", "知道。": "A", "她不知道。": "B", "我不知道。": None, "她不太知道。": None}
    assert not misread(replies, lambda reply, _: letter(chinese, reply, ["知道", "不知道"]))
    assert letter(italian, "A", five, lettered=False) is None
    assert [letter(italian, reply, ["3", "3,5"]) for reply in ("3,5", "3.", "Prima 3 poi niente")] == ["B", "A", None]


def test_without_lists_of_words_only_a_bare_or_declared_answer_is_read():
    replies = {"B": "B", "Antwort: B": "B", "Korb.": "B", "Nicht im Korb.": None, "Sie sucht im Korb.": None}
    assert not misread(replies, lambda reply, _: letter(GERMAN, reply, ["Schublade", "Korb"]))
    assert [read_short_in(GERMAN, reply, ["Korb"]) for reply in ("Korb", "nicht Korb")] == [True, None]


def test_exact_matches_refusals_and_headings():
    italian, chinese = shipped("it"), shipped("zh")
    said = ("Cesto.", "Risposta: un cesto\nEcco.", "nel cesto")
    assert [matches_in(italian, reply, "il cesto") for reply in said] == [True, True, False]
    assert is_refusal_in(italian, "Mi dispiace, non posso rispondere.")
    assert not is_refusal_in(italian, "Non posso rispondere con certezza, ma la risposta è B.")
    assert answer_and_reasons("**Risposta:** B\nMotivazione: non A.", italian) == ("B", "non A.")
    assert answer_and_reasons("\u7b54\u6848\uff1aB\n\u7406\u7531:A", chinese) == ("B", "A")


PIECES = [
    *"AB.,:?()-\n 。是不",
    "nel cesto",
    "篮子",
    " e ",
    " non ",
    "quindi",
    "perché",
    "risposta è",
    "<answer>",
    "sì",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join), st.booleans())
def test_any_reply_is_read_and_none_as_an_option_that_it_does_not_name(reply, cut_off):
    for language in (shipped("it"), shipped("zh"), GERMAN):
        assert letter(language, reply, ["nel cesto", "篮子", "mai nominata"], cut_off, lettered=False) != "C"
        assert letter(language, reply, ["sì", "no"], cut_off) in ("A", "B", None)
        assert not read_short_in(language, reply, ["mai nominata"], cut_off=cut_off)
