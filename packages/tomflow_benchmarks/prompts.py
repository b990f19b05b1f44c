"""Items as prompts. Training uses the same wording as testing."""

from string import ascii_uppercase

from tomflow_benchmarks.settings import Asking, OptionStyle
from tomflow_core.records import Example, Item, Mode, Request

VERSION = 1
"""Raise it when the wording changes: training and hidden states are costly, and do not hash this file."""


def render(item: Item, options: OptionStyle) -> str:
    lines = [f"Question: {item.question}"]
    if options == "letters":
        lines += [f"{letter}. {option}" for letter, option in zip(ascii_uppercase, item.options, strict=False)]
    return "\n".join([item.context, *lines, "Answer:"]).lstrip("\n")


def request_id(benchmark: str, item: Item, mode: Mode) -> str:
    return f"{benchmark}/{item.item_id}/{mode}"


def requests(benchmark: str, item: Item, asking: Asking, *, plain: bool) -> list[Request]:
    """`plain` says that the model has no chat format, in which it would end its turn by itself."""
    prompt = render(item, asking.options)
    asked = []
    if "choice" in asking.modes:
        name = request_id(benchmark, item, "choice")
        asked.append(
            Request(request_id=name, mode="choice", prompt=prompt, candidates=candidates(item, asking.options))
        )
    if "generate" in asking.modes:
        # A base model answers and then rambles on. Without a stop, teaching it to stop would look like better ToM.
        name = request_id(benchmark, item, "generate")
        stop = ["\n"] if plain else []
        asked.append(Request(request_id=name, mode="generate", prompt=prompt, max_tokens=asking.max_tokens, stop=stop))
    return asked


def candidates(item: Item, options: OptionStyle) -> list[str]:
    labels = ascii_uppercase[: len(item.options)] if options == "letters" else item.options
    return [f" {label}" for label in labels]


def example(item: Item) -> Example:
    return Example(
        example_id=item.item_id,
        cluster=item.cluster,
        prompt=render(item, "text"),
        chosen=f" {item.answer}",
        rejected=None if item.foil is None else f" {item.foil}",
    )
