"""Models whose use of a direction is written down, and what is concluded about each."""

import numpy as np
import polars as pl
import pytest

from tomflow.steps.flips.jobs import Split, measure
from tomflow.steps.flips.plan import FlipsSpec
from tomflow.steps.flips.tables import flip_tables
from tomflow.study.steer_along import Pushing
from tomflow_benchmarks.goals import aimed_stories, two_values
from tomflow_benchmarks.pairs import by_belief, in_a_file
from tomflow_benchmarks.probed import POSITION, as_shown
from tomflow_benchmarks.settings import Asking
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item
from tomflow_models.encoding import Span
from tomflow_stats.settings import StatsSettings

VALUES, WIDTH = ["false", "true"], 256
OLD, NEW = 0, 1


def item(story, value, answer, options=("old", "new"), **tags):
    texts = {"context": f"{story} {value}", "question": "Where?", "options": list(options), "answer": answer}
    return Item(item_id=f"{story}/{value}", cluster=str(story), tags={"belief": value} | tags, **texts)


ITEMS = [item(story, value, answer) for story in range(80) for value, answer in (("false", "old"), ("true", "new"))]


class Mind:
    """All three layers hold the label in their first dimension. `answer` is given the second's, its push and a coin."""

    def __init__(self, answer, words):
        self._answer, self._words = answer, words

    def candidates(self, request):
        story, value = request.prompt.split()[:2]
        return [Span([int(story), VALUES.index(value), word], 2) for word in self._words(int(story))]

    def endings(self, prompts, _tokens):
        states = np.array([np.random.default_rng(ids).normal(0, 0.05, (3, 1, WIDTH)) for ids in prompts])
        states[..., 0] += np.array([2 * side - 1 for _, side in prompts])[:, None, None]
        return states

    def pushed_scores(self, spans, pushes):
        coins, scores = np.random.default_rng(spans[0].ids), []
        for layer, vectors, _ in pushes:
            push = vectors[0] * (layer == 2)
            picks = [self._answer(2 * s.ids[1] - 1, push, coins.integers(2), s.ids[0]) for s in spans[::2]]
            scores.append([float(pick == option) for pick in picks for option in (OLD, NEW)])
        return np.array(scores)


def uses_it(held, push, *_):
    return int(held + push[0] > 0)


def own_words(story):
    """The tokens of the old place and the new."""
    return 2 * story, 2 * story + 1


def tables_of(answer, words=own_words, mind=Mind, starts=("own",), draws=4, tuning_steps=0):
    stories, mind = aimed_stories(ITEMS, "belief", VALUES, by_belief(), 0), mind(answer, words)
    pushing = Pushing(random_directions=draws, choosing_stories=8, starts=list(starts), tuning_steps=tuning_steps)
    spec = FlipsSpec.model_construct(pushing=pushing, asking=Asking(modes=["choice"], options="text"))
    found = measure(mind, mind, spec, Split(VALUES, stories[::2], stories[1::2]), lambda *_: None)
    answers = found["answers"].with_columns(cluster=pl.col("item_id").str.split("/").list.first())
    return flip_tables([({"checkpoint": "c", "task": "t"}, found["search"], answers)], StatsSettings())


def test_a_planted_direction_is_found_at_its_layer_and_random_ones_flip_nothing():
    tables = tables_of(uses_it)
    own, random = tables["flips"].to_dicts()
    assert (own["verdict"], own["flips"], own["flipped"], own["layer"], own["strength"]) == ("flips", True, 1, 2, 1)
    assert (random["verdict"], random["flips"], random["n_directions"]) == ("does not flip", False, 4)
    assert own["lead_ci_low"] > 0.5
    assert (own["highest"], random["highest"]) == (1, 0)
    assert tables["flip_shares"]["towards"].to_list() == VALUES * 2
    tried = tables["flip_search"].group_by("draw").agg(pl.len(), pl.col("chosen").sum()).sort("draw")
    assert tried.rows() == [(0, 6, 1), *((draw, 12, 1) for draw in range(1, 5))]


def unless_pushed(broken):
    return lambda held, push, coin, _: broken(held, push[0], coin) if abs(push[0]) > 1 else int(held > 0)


MINDS = {
    "reads the label from elsewhere": (lambda held, *_: int(held > 0), "does not flip"),
    "falls to chance": (unless_pushed(lambda held, push, coin: coin), "does not flip"),
    "falls back on the first place": (unless_pushed(lambda *_: OLD), "does not flip"),
    "errs whatever the sign": (unless_pushed(lambda held, *_: int(held < 0)), "does not flip"),
    "breaks in two ways": (unless_pushed(lambda held, push, coin: coin if push > 0 else OLD), "unclear"),
    "gives ties": (unless_pushed(lambda *_: None), "does not flip"),
    "ignores the label": (lambda *_: NEW, "label unused"),
    "guesses, but follows a push": (lambda held, push, coin, _: int(coin - 0.5 + push[0] > 0), "label unused"),
    "follows it in some stories": (lambda held, push, coin, story: uses_it(held, push * (story % 2)), "partly"),
}


@pytest.mark.parametrize("name", MINDS)
def test_nothing_else_is_called_a_flip(name):
    answer, verdict = MINDS[name]
    flips = tables_of(answer)["flips"]
    assert flips["verdict"][0] == verdict
    assert not flips["flips"].any()


def test_a_direction_that_does_no_more_than_random_ones_is_not_credited():
    flips = tables_of(lambda held, push, *_: int(held + 1e4 * push[0] > 0))["flips"]
    assert flips.select("verdict", "flipped").rows() == [("unclear", 1), ("flips", 1)]


@pytest.mark.parametrize(("one_in", "unseen"), [(3, False), (8, False), (1000, True)])
def test_a_direction_that_only_favours_a_word_is_told_from_the_labels(one_in, unseen):
    """Token 1 is the new place, except in some stories. In those, a push towards that token works backwards."""

    def words(story):
        return (0, 1) if (story + 1) % one_in else (1, 0)

    def says_the_word(held, push, _, story):
        return uses_it(held, push if words(story)[NEW] else -push)

    word, label = (tables_of(each, words)["flips"].row(0, named=True) for each in (says_the_word, uses_it))
    assert word["flipped"] > 0.5
    assert (word["verdict"], word["against_words"]) == ("may be the words", None if unseen else 0)
    assert (label["verdict"], label["against_words"]) == (("may be the words", None) if unseen else ("flips", 1))


class TwoWays(Mind):
    """It holds a true belief in its first dimension, or in one story of four in its second. Either is enough."""

    def state(self, story, side):
        return side * np.eye(WIDTH)[int(story % 4 == 0)] * (3 if story % 4 == 0 else 1) + 0.5 * np.eye(WIDTH)[2]

    def endings(self, prompts, _tokens):
        return np.array([np.tile(self.state(*ids), (3, 1, 1)) for ids in prompts])

    def pushed_scores(self, spans, pushes):
        def picks(vectors, replaces):
            states = [vectors[0] + (0 if replaces else self.state(*span.ids[:2])) for span in spans[::2]]
            return [float(option == (state[:2].max() > 0.5)) for state in states for option in (OLD, NEW)]

        return np.array([picks(vectors, replaces) for _, vectors, replaces in pushes])


def test_a_value_that_is_held_in_two_ways_flips_only_from_the_mean_state():
    own, both = (tables_of(None, mind=TwoWays, starts=starts) for starts in (["own"], ["mean", "own"]))
    assert own["flip_shares"].filter(direction="label", towards="false")["flipped"].item() < 0.9
    assert both["flips"].select("verdict", "flipped", "start").rows() == [
        ("flips", 1, "mean"),
        ("does not flip", 0, None),
    ]


class Diluted(Mind):
    """It reads the label from its first dimension. Its second goes with the label, and ten times as far."""

    def endings(self, prompts, _tokens):
        return np.array(
            [np.tile((2 * side - 1) * (np.eye(WIDTH)[0] + 10 * np.eye(WIDTH)[1]), (3, 1, 1)) for _, side in prompts]
        )

    def push_slope(self, contests, layer, vectors):
        return (
            np.eye(WIDTH)[:1]
            * (layer == 2)
            * sum(each.strength * (2 * (each.goal.ids[2] % 2) - 1) for each in contests)
        )


def test_a_direction_is_tuned_only_where_the_difference_of_means_is_not_enough():
    def stubborn(held, push, *_):
        return int(9 * held + push[0] > 0)

    def label(answer, mind=Diluted, **settings):
        return tables_of(answer, mind=mind, **settings)["flips"].row(0, named=True)

    plain, tuned, needless = label(stubborn), label(stubborn, tuning_steps=24), label(uses_it, Mind, tuning_steps=24)
    assert (plain["verdict"], plain["tuned"]) == ("does not flip", False)
    assert (tuned["verdict"], tuned["tuned"], tuned["layer"]) == ("flips", True, 2)
    assert 0 < tuned["cosine"] < 0.9
    assert (needless["verdict"], needless["tuned"], needless["cosine"]) == ("flips", False, None)


def test_a_mean_state_that_leaves_the_model_undecided_does_not_flip_both_ways():
    class Undecided(Mind):
        """It answers from something else, and once that is replaced, by the slightest push."""

        def pushed_scores(self, spans, pushes):
            def pick(span, vectors, replaces):
                return (vectors[0, 1] > 1e-6) if replaces else span.ids[1]

            scores = [[pick(s, v, r) == option for s in spans[::2] for option in (OLD, NEW)] for _, v, r in pushes]
            return np.array(scores, dtype=float)

        def endings(self, prompts, _tokens):
            return np.array([np.tile(np.eye(WIDTH)[0] * side, (3, 1, 1)) for _, side in prompts])

    shares = tables_of(None, mind=Undecided, starts=["mean"])["flip_shares"].filter(direction="random")
    assert shares.select("towards", "changed", "flipped").rows() == [("false", 1, 0), ("true", 1, 1)]


def test_a_direction_that_one_random_direction_matches_is_not_credited():
    lucky = np.random.default_rng([0, 1, 2]).normal(size=WIDTH)

    def also_follows_it(held, push, *_):
        return uses_it(held, [push[0] + push @ lucky / np.linalg.norm(lucky)])

    flips = tables_of(also_follows_it, draws=12)["flips"]
    assert flips["p_adjusted"][0] < 0.05
    assert flips["highest"].to_list() == [1, 1]
    assert flips["verdict"][0] == "unclear"


def test_the_reported_stories_have_no_say_in_the_choice():
    fitted = {int(story[0].item.cluster) for story in aimed_stories(ITEMS, "belief", VALUES, by_belief(), 0)[::2]}
    tables = tables_of(lambda held, push, coin, story: uses_it(held, push * (story in fitted)))
    assert tables["flip_search"].filter(draw=0, chosen=True)["flipped"].item() == 1
    assert tables["flips"].select("verdict", "flipped", "n_clusters").row(0) == ("does not flip", 0, 40)


def goals(items, label="belief", values=VALUES, matching=None):
    stories = aimed_stories(items, label, values, matching, 0)
    return sorted([each.item.options[each.goal] for each in story] for story in stories)


def test_the_goal_is_the_twins_answer_or_the_one_that_a_value_always_has():
    three = ("jar", "box", "bag")
    apart = [item(0, "false", "box", three, pair="p"), item(1, "true", "bag", three[::-1], pair="p")]
    assert goals([*apart, item(2, "true", "jar", three)], matching=in_a_file) == [["bag", "box"]]
    assert goals([item(0, "false", "box", three), item(1, "true", "bag", three)]) == [["bag"], ["box"]]
    shown = as_shown([item(0, "true", "box", three)], "letters", 3, 0)
    (story,) = aimed_stories(shown, POSITION, ["1", "3"], None, 0)
    assert sorted((each.item.options.index("box"), each.goal) for each in story) == [(0, 2), (2, 0)]
    with pytest.raises(TomflowError, match="not known which answer goes with the other value of belief"):
        goals([item(0, "false", "old"), item(0, "true", "old"), item(1, "true", "new")])


def test_a_label_with_more_values_needs_two_named():
    items = [item(0, value, "old") for value in ("true", "false", "none")]
    assert two_values(items, "belief", ["true", "none"]) == ["true", "none"]
    with pytest.raises(TomflowError, match=r"has 3 values \(false, none, true\). Name two"):
        two_values(items, "belief", None)
    with pytest.raises(TomflowError, match=r'has belief "flase"\. Did you mean false'):
        two_values(items, "belief", ["true", "flase"])
