"""The code of the guide to mixed models, as it stands there, on a table with a planted effect."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from invoking import compare
from tomflow_data.item_scores import StudyNotes, write_item_scores

GUIDE = Path(__file__).parents[1] / "docs/guides/fit-a-mixed-model.md"
TABLE = Path("results/tables/items.parquet")
STORIES, QUESTIONS, SEEDS, GAIN = 60, 4, 5, 0.2


def plant(*, withheld=False):
    """Right or wrong answers. Stories and seeds both gain unequally."""
    random, story = np.random.default_rng(0), np.arange(STORIES).repeat(QUESTIONS)
    start, gain = (random.normal(mean, 0.1, STORIES)[story] for mean in (0.4, GAIN))
    chances = {("smol.base", None): start}
    chances |= {("smol.tom.sft", seed): start + gain + random.normal(0, 0.08) for seed in range(SEEDS)}
    texts = {"benchmark": "who_saw", "source": "who_saw", "metric": "accuracy_likelihood"}
    parts = [
        pl.DataFrame({"cluster": story, "item_id": range(len(story))})
        .cast(pl.String)
        .with_columns(
            **{name: pl.lit(text) for name, text in (texts | {"condition": condition}).items()},
            **dict.fromkeys(["descriptive", "same_source"], False),
            withheld=withheld,
            seed=pl.lit(seed, pl.Int64),
            score=1.0 * (random.random(len(story)) < chance),
        )
        for (condition, seed), chance in chances.items()
    ]
    TABLE.parent.mkdir(parents=True, exist_ok=True)
    write_item_scores(TABLE, [], parts, StudyNotes())


def follow_the_guide():
    found = {}
    for code in re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        exec(code, found)
    return found


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The MLE may be on the boundary")
def test_the_mixed_model_finds_the_planted_effect_with_tomflows_standard_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plant()
    found, ours = follow_the_guide(), compare(TABLE, "--baseline", "smol.base")[0].row(0, named=True)
    assert 0 < found["low"] < GAIN < found["high"]
    assert (found["fit"].vcomp > 0.001).all()
    assert (found["effect"], found["error"]) == pytest.approx((ours["effect"], ours["std_error"]), rel=1e-3)
    normal = found["fit"].conf_int().loc["Intercept"]
    assert found["low"] < ours["ci_low"] < normal[0]
    for low, high in ((found["low"], found["high"]), (ours["ci_low"], ours["ci_high"]), normal):
        assert f"{low:+.3f} to {high:+.3f}" in GUIDE.read_text()
    plant(withheld=True)
    with pytest.raises(AssertionError, match="not trusted"):
        follow_the_guide()
