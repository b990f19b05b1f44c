import re

import pytest

from tomflow_core.records import Reply
from tomflow_synth.belief_stories import generate
from tomflow_synth.splits import NAMES
from tomflow_synth.stories.narration import LEXICONS
from tomflow_synth.stories.retelling import RetellingSettings, retell

ITEMS = generate(2, "test")
STORY = ITEMS[0].context
STRANGER = next(name for name in NAMES["test"] if name not in STORY)
ELSEWHERE = next(room for room in LEXICONS["test"].rooms if room not in STORY)


def prose(story):
    return " ".join(reversed(story.split()))


class Writer:
    def __init__(self, write):
        self.write, self.requests = write, []

    def answer(self, requests):
        self.requests += requests
        for request in reversed(requests):
            story = request.prompt.partition("Story: ")[2].partition("\n")[0]
            yield Reply(request_id=request.request_id, key="", **self.write(story, request.sample))


def all_right(items):
    return [True] * len(items)


@pytest.mark.parametrize("split", ["train", "test"])
def test_kept_prose_replaces_the_text_and_renews_its_heuristics(split):
    items = generate(20, split)
    writer = Writer(lambda story, _: {"text": f"Here is the retelling:\n{prose(story)}"})
    retold = retell(writer, items, RetellingSettings(), plain=False, read=all_right)
    assert (retold.kept, retold.rejected, len(writer.requests)) == (20, {}, 20)
    for before, after in zip(items, retold.items, strict=True):
        swapped = {"first place": before.details["last place"], "last place": before.details["first place"]}
        changes = {"context": prose(before.context), "tags": before.tags | {"retold": "yes"}}
        assert after == before.model_copy(update=changes | {"details": before.details | swapped})


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"text": prose(STORY), "cut_off": True}, "cut off"),
        ({"refused": True}, "refused"),
        ({"text": f"Once upon a time. {STORY}"}, "a copy"),
        ({"text": STORY.split(". ", 2)[2]}, "a copy"),
        ({"text": ""}, "lacks a name, object or place"),
        ({"text": re.sub("|".join(LEXICONS["test"].things), "thing", prose(STORY))}, "lacks a name, object or place"),
        ({"text": f"{prose(STORY)} {STRANGER} laughs."}, "adds a name, object or place"),
        ({"text": f"{prose(STORY)} The {ELSEWHERE} is cold."}, "adds a name, object or place"),
    ],
)
def test_a_draft_of_the_wrong_form_is_never_read_and_its_story_counts_apart(reply, reason):
    retold = retell(Writer(lambda *_: reply), ITEMS[:6], RetellingSettings(attempts=2), plain=True, read=pytest.fail)
    assert (retold.kept, retold.rejected) == (0, {reason: 2})
    assert {(i.context, i.tags["retold"], i.metric) for i in retold.items} == {(STORY, "no", "template_accuracy")}


def test_one_wrong_answer_rejects_a_draft_and_only_that_story_is_tried_again():
    def read(items):
        return [not (item.item_id == ITEMS[3].item_id and item.context.endswith("7001")) for item in items]

    writer = Writer(lambda story, sample: {"text": f"{prose(story)} {sample}"})
    one_cluster = [item.model_copy(update={"cluster": "slot"}) for item in ITEMS]
    retold = retell(writer, one_cluster, RetellingSettings(seed=7), plain=True, read=read)
    assert (retold.kept, retold.rejected) == (2, {"read wrongly": 1})
    assert [item.context[-4:] for item in retold.items] == ["7002"] * 6 + ["7001"] * 6
    assert [request.stop for request in writer.requests] == [["\n\n"]] * 3
