"""The replies that may go to a model, because the rules found no choice in them."""

from dataclasses import astuple

from tomflow_benchmarks.exam import Answer, Exam
from tomflow_benchmarks.prompts import option_lines
from tomflow_benchmarks.scoring import verdict
from tomflow_core.hashing import digest
from tomflow_grade.model_reader import Unread
from tomflow_grade.text import final_text


def left_unread(exam: Exam, answer: Answer) -> Unread | None:
    """A reply that was cut off or refused made no choice, and an official protocol keeps its own reader."""
    item, benchmark = answer.trial.item, exam.benchmark
    if not (item.options and benchmark.takes_a_reader) or answer.grader or answer.reply.refused:
        return None
    if not (text := final_text(answer.reply.text)) or verdict(exam, answer).status != "unparsed":
        return None
    lines = option_lines(item, exam.asking.options)
    # A reply may name an option by a label of the benchmark's own, such as 3 or (a).
    options = lines if lines and item.labels else item.options
    return Unread(item.question, tuple(options), bool(lines) and not item.labels, text)


def name_of(unread: Unread) -> str:
    return digest(astuple(unread))[:20]
