"""The item browser at 100,000 replies, in Chromium."""

import random
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from perf.findings import Finding
from perf.sides import Bench
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item
from tomflow_report.browser import Listed, Replier, Replies, render_browser
from tomflow_report.names import Names

CHECKPOINTS, ITEMS = 10, 10_000
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def browser(bench: Bench) -> Iterator[Finding]:
    path = bench.out / "items.html"
    path.write_text(large_page(bench.seed), encoding="utf-8")
    opening, slowest = [], []
    for _ in range(bench.rounds):
        with new_page() as page:
            opening.append(_seconds(page, lambda: open_file(page, path)))
            steps: list[Callable[[], object]] = [
                lambda: page.select_option("#metric", "accuracy_generation"),
                lambda: page.select_option("#tag", "parity"),
                lambda: page.select_option("#model", label="model3"),
                lambda: page.select_option("#other", label="model4"),
                lambda: page.select_option("#verdict", label="wrong"),
                lambda: page.fill("#search", "w12"),
                lambda: page.click("#next"),
            ]
            slowest.append(max(_seconds(page, step) for step in steps))
    work = f"The item browser, {CHECKPOINTS * ITEMS:,} replies"
    yield Finding(f"{work}: opening", "", opening, "s", 5, at_least=False, note=f"{path.stat().st_size / 1e6:.0f} MB")
    yield Finding(f"{work}: the slowest filter", "", slowest, "s", 1, at_least=False)


def large_page(seed: int) -> str:
    """Stories of 400 words with ten questions each, and distinct replies of 30. Model k is right on every (k+1)th."""
    draw, words = random.Random(seed), [f"w{number}" for number in range(2000)]

    def text(length: int) -> str:
        return " ".join(draw.choices(words, k=length))

    ids, stories = [f"item{n}" for n in range(ITEMS)], [text(400) for _ in range(ITEMS // 10)]
    prompts = pl.DataFrame({"request_id": ids, "prompt": [f"{stories[n // 10]}\n{text(12)}?" for n in range(ITEMS)]})
    same = {
        "benchmark": "test",
        "metric": "accuracy_generation",
        "status": "scored",
        "cut_off": False,
        "refused": False,
    }
    same |= dict.fromkeys(["trial", "grader", "reasoning", "note"], "")
    replies = [
        Replies(
            Replier(f"model{k}", f"model{k}"),
            pl.DataFrame(
                {
                    **same,
                    "request_id": ids,
                    "item_id": ids,
                    "response": [text(30) for _ in ids],
                    "score": [float(n % (k + 1) == 0) for n in range(ITEMS)],
                }
            ),
            prompts,
        )
        for k in range(CHECKPOINTS)
    ]
    items = [
        Item(item_id=name, cluster="", context="", question="", answer="gold", tags={"parity": ("even", "odd")[n % 2]})
        for n, name in enumerate(ids)
    ]
    return render_browser("large", replies, {"test": Listed(items)}, CHECKPOINTS * ITEMS, Names())


@contextmanager
def new_page() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        raise TomflowError("Neither chromium nor google-chrome is on the PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_QUIET) as chromium:
        yield chromium.new_page()


def open_file(page: Any, path: Path) -> None:
    page.goto(path.absolute().as_uri())
    page.locator("#count", has_not_text="Loading").wait_for(timeout=120_000)


def _seconds(page: Any, action: Callable[[], object]) -> float:
    """Until the next frame is drawn."""
    start = time.perf_counter()
    action()
    page.evaluate("new Promise(requestAnimationFrame)")
    return time.perf_counter() - start
