import polars as pl
import pytest

from browsing import unpacked
from perf.browsing import large_page, new_page, open_file
from tomflow_core.records import Item, Verdict
from tomflow_core.tables import as_table
from tomflow_report import browser
from tomflow_report.addresses import items_address
from tomflow_report.browser import Listed, Replier, Replies, render_browser
from tomflow_report.names import Names

MARKUP = '</script><img src=x onerror="document.title=1"> {{ 7 * 7 }} 答'


def small_page(count=3):
    ids = [f"q{n}" for n in range(count)]
    prompts = pl.DataFrame({"request_id": ids, "prompt": [f"{MARKUP}\n\nQuestion {name}" for name in ids]})

    def replies(name, **first):
        same = {
            "benchmark": "b",
            "metric": "rubric_score",
            "cluster": "",
            "status": "scored",
            "score": 1,
            "grader": "rubric",
        }
        rows = [
            Verdict(
                **same | {"response": MARKUP, "note": f"Judged {n}"} | (first if n == "q0" else {}),
                item_id=n,
                request_id=n,
            )
            for n in ids
        ]
        rated = rows[1].model_copy(update={"grader": "people", "note": "2, 1"})
        return Replies(Replier(name, name), as_table(Verdict, [*rows, rated]), prompts)

    both = [replies("first"), replies("second", status="unparsed", refused=True, score=0)]
    return render_browser(MARKUP, both, {"b": Listed([item(name, answer=MARKUP) for name in ids])}, 2 * count, Names())


def item(name, **more):
    return Item(**{"item_id": name, "cluster": "", "context": "", "question": "", "answer": "gold"} | more)


def seeded_page():
    """50 items in 25 pairs, asked in two modes. By likelihood, seed s is right on the first 10 * (s + 1) and the base
    on every fourth. Every written reply is wrong."""
    ids = [f"q{n}" for n in range(50)]
    pairs = {f"pair{n}": ids[2 * n : 2 * n + 2] for n in range(25)}
    requests = [f"{name}/{mode}" for name in ids for mode in ("likelihood", "generation")]
    prompts = pl.DataFrame({"request_id": requests, "prompt": [f"Question {name}" for name in requests]})

    def replies(replier, right):
        def row(metric, name, score, **more):
            given = {"response": f"{replier.checkpoint} on {name}."} | more
            return Verdict(
                benchmark="b & c", metric=metric, item_id=name, cluster="", status="scored", score=score, **given
            )

        rows = [row("accuracy_likelihood", name, name in right, request_id=f"{name}/likelihood") for name in ids]
        rows += [row("accuracy_generation", name, 0, request_id=f"{name}/generation") for name in ids]
        rows += [row("both_likelihood", name, set(own) <= set(right), response="") for name, own in pairs.items()]
        return Replies(replier, as_table(Verdict, rows), prompts)

    every = [replies(Replier("m.base", "m.base"), ids[::4])]
    every += [replies(Replier(f"m.tom.seed{s}", "m.tom", s), ids[: 10 * (s + 1)]) for s in (0, 1)]
    items = [item(name, tags={"belief": ("false", MARKUP)[n % 2]}) for n, name in enumerate(ids)]
    names = Names(benchmarks={"b & c": "Beliefs"}, checkpoints={"m.tom.seed0": "Taught, seed 0"})
    return render_browser("seeded", every, {"b & c": Listed(items, pairs)}, 300, names)


def filters(page):
    fields = page.locator("select, input").all()
    return {field.get_attribute("id"): value for field in fields if (value := field.input_value())}


def follow(page, address):
    """As a link in the report does."""
    target = page.url.rpartition("/")[0] + "/" + address
    page.goto("about:blank")
    page.goto(target)
    return loaded(page)


def loaded(page):
    return page.locator("#count", has_not_text="Loading").inner_text()


@pytest.fixture
def show(tmp_path):
    with new_page() as page:
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))

        def opened(html):
            (tmp_path / "items.html").write_text(html, encoding="utf-8")
            open_file(page, tmp_path / "items.html")
            return page

        yield opened
        assert not problems


def test_past_its_limit_it_holds_the_same_items_for_each_checkpoint_and_says_so(monkeypatch):
    monkeypatch.setattr(browser, "MOST_REPLIES", 100)
    page = small_page(200)
    items = unpacked(page)["rows"]["item"]
    assert items[: len(items) // 2] == items[len(items) // 2 :]
    assert 70 < len(items) < 130
    assert f"holds {len(items)} of the 400 replies" in page


@pytest.mark.browser
def test_prompt_reply_and_verdict_stand_side_by_side_as_text(show):
    page = show(small_page())
    prompt, reply, verdict = page.locator("article").nth(1).locator(".columns > div").all()
    assert prompt.locator(".prompt").inner_text() == f"{MARKUP}\n\nQuestion q1"
    assert reply.locator(".reply").inner_text() == MARKUP
    assert verdict.locator(".text").all_inner_texts() == ["right", "Judged q1", "2, 1"]
    boxes = [part.bounding_box() for part in (prompt, reply, verdict)]
    assert (len({box["y"] for box in boxes}), boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]) == (1, True)
    assert (page.locator("img").count(), page.title()) == (0, f"{MARKUP}: items")
    page.select_option("#verdict", label="refused")
    assert page.locator("article h2").all_inner_texts() == ["b · q0"]
    page.select_option("#model", label="first")
    assert page.inner_text("#count") == "No reply fits."


@pytest.mark.browser
def test_the_filters_count_right_among_100000_replies(show):
    page = show(large_page(0))

    def count():
        return page.inner_text("#count")

    assert (count(), page.locator("article").count()) == ("1 to 20 of 100,000 replies", 20)
    page.select_option("#benchmark", label="test")
    page.select_option("#model", label="model1")
    page.select_option("#other", label="model3")
    page.select_option("#change", "differs")
    assert count() == "1 to 20 of 2,500 replies"
    assert page.locator("article").first.locator(".verdict").all_inner_texts() == ["right", "wrong"]
    page.click("#next")
    assert (count(), page.locator("article h2").first.inner_text()) == ("21 to 40 of 2,500 replies", "test · item82")
    page.fill("#search", "ITEM999")
    assert count() == "1 to 3 of 3 replies"


@pytest.mark.browser
def test_an_effects_address_opens_the_replies_behind_it_and_the_filters_narrow_them(show):
    page = show(seeded_page())
    assert follow(page, items_address("b & c", "accuracy_likelihood", "m.tom", "m.base")) == "1 to 20 of 100 replies"
    assert "higher in 22 replies, lower in 18 and the same in 60." in page.inner_text("#tally")
    page.select_option("#metric", "both_likelihood")
    assert "higher in 30 replies, lower in 0 and the same in 70." in page.inner_text("#tally")
    first = page.locator("article").first
    assert first.locator(".verdict").all_inner_texts() == ["right", "right"]
    assert first.locator(".mark").all_inner_texts() == ["1.000", "0.000"]
    page.select_option("#change", "higher")
    page.select_option("#tag", "belief")
    page.select_option("#level", MARKUP)
    assert loaded(page) == "1 to 15 of 15 replies"
    page.select_option("#model", label="Taught, seed 0")
    assert page.locator("article h2").all_inner_texts() == [f"Beliefs · q{n}" for n in (1, 3, 5, 7, 9)]
    for sought in ("m.base on q3.", "seed0 on q3."):
        page.fill("#search", sought)
        assert page.locator("article h2").all_inner_texts() == ["Beliefs · q3"]
    page.select_option("#model", "")
    assert filters(page).keys() == {"benchmark", "metric", "tag", "level", "search"}
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.browser
def test_the_filters_and_the_page_last_through_reload_and_back(show):
    page = show(seeded_page())
    page.select_option("#metric", "accuracy_generation")
    page.locator("#search").press_sequentially("m.tom")
    page.click("#next")
    chosen, second = {"metric": "accuracy_generation", "search": "m.tom"}, page.inner_text("main")
    page.reload()
    assert (loaded(page), filters(page), page.inner_text("main")) == ("21 to 40 of 100 replies", chosen, second)
    page.goto("about:blank")
    page.go_back()
    assert (loaded(page), filters(page)) == ("21 to 40 of 100 replies", chosen)
    for count, left in [(100, chosen), (150, {"metric": "accuracy_generation"}), (300, {})]:
        page.go_back()
        page.locator("#count", has_text=f"1 to 20 of {count} replies").wait_for()
        assert filters(page) == left


@pytest.mark.browser
def test_an_address_that_asks_for_what_is_not_there_says_so(show):
    page = show(seeded_page())
    said = follow(page, items_address("b & c", "accuracy_likelihood", MARKUP, "m.base"))
    assert said == f"The address asks for the model {MARKUP}, which this page does not have."
    assert page.locator("article, img").count() == 0
    assert follow(page, "items.html#page=999") == "281 to 300 of 300 replies"
