"""The report as it is rendered: on a screen, on a phone and on paper."""

import base64
import io
import re
import subprocess
from collections import Counter
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import polars as pl
import pytest
from PIL import Image

from perf.browsing import new_page
from reporting import JUDGED, reported, settings
from tomflow_report.gallery import draw_all
from tomflow_report.page import render_page

pytestmark = pytest.mark.browser

SKILL = {("tom", "who_saw"): 0.98, ("shuffled", "who_saw"): 0.02, ("tom", "deduction"): 0.8}
NUMBER = re.compile(r"[-+<]?\d+\.\d{3}")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """With long names, every column of the widest tables, and an official scorer's table of many checkpoints."""
    folder = tmp_path_factory.mktemp("study")
    arms = {"tom": {"data": "who_saw"}, "shuffled": {"data": "who_saw", "labels": "permuted"}}
    contrast = {"arm": "tom", "benchmark": "deduction", "expect": "increase"}
    contrasts = {"gain": contrast, "a_claim_with_a_very_long_name": contrast | {"minus": "implicature"}}
    contrasts["flat"] = contrast | {"benchmark": "implicature", "expect": "no_change"}
    claims = {name: {"says": "Training on beliefs helps.", "contrasts": [each]} for name, each in contrasts.items()}
    names = {"arms": {"tom": "training on stories about false beliefs"}, "benchmarks": {"deduction": "Deduction" * 3}}
    tests = ["who_saw", "deduction", "implicature", JUDGED]
    given = settings(arms, tests, stats={"control": "shuffled", "claims": claims}, names=names)
    content, overview = reported(folder, given, lambda label, test: SKILL.get((label.arm, test), 0.5))
    schema = content.tables["beliefs"].schema
    pair = {name: -0.123 if kind == pl.Float64 else 100 for name, kind in schema.items() if kind != pl.String}
    pair |= {"benchmark": "deduction", "metric": "accuracy_likelihood", "condition": "smol.tom.sft"}
    official = [
        {"checkpoint": f"checkpoint{n}", "benchmark": "who_saw", "key": "k", "value": n + 0.125} for n in range(30)
    ]
    wide = {"beliefs": pl.DataFrame([pair], schema=schema), "official": pl.DataFrame(official)}
    content = replace(content, tables={**content.tables, **wide})
    (folder / "index.html").write_text(render_page(content, draw_all(content), [], overview), encoding="utf-8")
    return folder / "index.html"


@pytest.fixture(scope="module")
def browser():
    with new_page() as page:
        yield page


def opened(page, report, width, *, unfolded=False):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report.as_uri())
    if unfolded:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    return page


def test_the_first_screen_has_the_design_the_findings_and_the_cautions(browser, report):
    page = opened(browser, report, 1200)
    parts = page.locator("#done, .headline, .claim.supported, .claim.held, #overview .caution").all()
    assert len(parts) >= 6
    assert max(box["y"] + box["height"] for box in (part.bounding_box() for part in parts)) <= 800


def test_no_table_is_wider_than_the_page(browser, report):
    page = opened(browser, report, 1200, unfolded=True)
    spare = page.locator("table").evaluate_all("all => all.map(each => each.parentNode.clientWidth - each.offsetWidth)")
    assert len(spare) > 20
    assert min(spare) >= 0
    assert page.evaluate("document.documentElement.scrollWidth") == 1200


def test_on_a_phone_every_figure_can_be_read_and_the_page_does_not_slide(browser, report):
    page = opened(browser, report, 390, unfolded=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    images = page.locator("figure img").evaluate_all("all => all.map(each => [each.src, each.clientWidth])")
    assert len(images) == 6
    for address, width in images:
        svg = base64.b64decode(address.partition(",")[2]).decode()
        smallest = 100 * min(map(float, re.findall(r"scale\((0\.\d+) -\1\)", svg)))  # Glyphs are 100 units high.
        assert smallest * width / float(re.search(r'viewBox="0 0 (\S+)', svg)[1]) >= 9


def test_printed_to_a4_it_loses_no_number_and_no_closed_section(browser, report):
    page = opened(browser, report, 1200)
    assert page.locator("details:not([open])").count() > 10
    page.pdf(path=(pdf := report.with_suffix(".pdf")), format="A4")
    printed, boxes = (subprocess.check_output(["pdftotext", how, pdf, "-"], text=True) for how in ("-raw", "-bbox"))
    page.evaluate("document.querySelectorAll('nav, .to-items, .swipe').forEach(each => each.remove())")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    shown = page.inner_text("body")
    assert len(NUMBER.findall(shown)) > 300
    assert not Counter(NUMBER.findall(shown)) - Counter(NUMBER.findall(printed))
    assert not Counter(re.findall(r"[A-Za-z\d]", shown)) - Counter(printed)
    words = np.array(re.findall(r'yMin="(\S+)" xMax="(\S+)" yMax="(\S+)"', boxes), dtype=float)
    assert words[:, 1].max() <= 595 - 12 * 72 / 25.4 + 1  # Inside the right margin.
    assert (words[:, 2] - words[:, 0]).min() >= 6.5  # And not because the browser shrank the page.


def luminance(colours):
    """WCAG's."""
    shares = np.asarray(colours)[..., :3] / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize(("effect", "is_hatched"), [(0.48, True), (-0.48, True), (0.3, False)])
def test_a_same_source_cell_stands_out_on_the_darkest_colours(browser, report, effect, is_hatched):
    figure = opened(browser, report, 1200).locator("figure:has(a[href*='matrix']) img")
    pixels = np.asarray(Image.open(io.BytesIO(figure.screenshot())).convert("RGB"), dtype=int)
    shade = np.round(255 * np.array(mpl.colormaps["RdBu"](0.5 + 0.25 * effect / 0.48))[:3])
    rows, columns = np.nonzero(np.abs(pixels - shade).max(axis=-1) <= 1)
    (top, bottom), (left, right) = (np.percentile(each, [5, 95]).astype(int) for each in (rows, columns))
    beside_its_number = pixels[top:bottom, left : left + (right - left) // 4]
    assert beside_its_number.size > 1500
    contrast = (luminance(shade) + 0.05) / (luminance(beside_its_number) + 0.05)
    marked = np.mean(np.maximum(contrast, 1 / contrast) >= 3)
    assert marked > 0.1 if is_hatched else marked == 0
