import numpy as np
import polars as pl
import pytest

from tomflow_core.errors import TomflowError
from tomflow_data.lexicon import BUILT_IN, read_lexicon
from tomflow_probe.affect import affect
from tomflow_probe.directions import Pair, Shifts, consistency, measure_shifts, unit_directions
from tomflow_probe.strength import Strength, search


def test_a_direction_weighs_the_types_alike_and_masking_removes_the_names_part(tmp_path):
    states = {"show a": [3, 0, 0], "show b": [0, 4, 0], "name": [0, 0, -2], "something": [0, 0, 0]}

    def residuals(prompt):
        return np.array([[0, 0, 0], states[prompt]], dtype=np.float32), np.array([[900, 1, 1], [900, 6, 8]])

    pairs = [Pair(kind, (f"show {kind}", "name"), (f"show {kind}", "something")) for kind in "aaab"]
    measure_shifts(pairs, residuals).save(tmp_path / "shifts")
    shifts = Shifts.load(tmp_path / "shifts")
    assert shifts.norms.tolist() == [1, 7]
    units = unit_directions(shifts, 2, seed=0)
    assert units["contrast"] == pytest.approx(np.array([3, 4, 4]) / 41**0.5)
    assert units["masked"] == pytest.approx([0.6, 0.8, 0])
    assert np.linalg.norm(units["random"]) == pytest.approx(1)
    contrast, masked, random = consistency(shifts, 2, units)
    assert contrast["mean_cosine"] == pytest.approx(4 / (13 * 20) ** 0.5)
    assert (masked["least_cosine"], masked["length_spread"]) == pytest.approx((0, 0.5**0.5 / 3.5))
    assert masked["cosine_with_contrast"] == pytest.approx(5 / 41**0.5)
    assert "mean_cosine" not in random
    with pytest.raises(TomflowError, match="contrast direction has no length"):
        unit_directions(shifts, 1, seed=0)


@pytest.mark.parametrize(
    ("plus", "minus", "scrambled", "expected"),
    [
        ([8, 7, 6.9], [8, 8, 7], 2, Strength(0.2, "search", 0.2, 0.4)),
        ([8, 8, 8], [8, 3, 9], 2, Strength(0.1, "search", 0.4, 0.1)),  # A liked loop beyond the first failure.
        ([8, None, 8], [8, 8, 8], 2, Strength(0.1, "search", 0.1, 0.4)),
        ([8, 8, 8], [8, 8, 8], 2, Strength(0.4, "all_coherent", 0.4, 0.4)),
        ([8, 8, 8], [5, 5, 5], 2, Strength(0.1, "none_coherent", 0.4, 0)),
        ([8, 8, 8], [8, 8, 8], 7.5, Strength(0.3, "blind_judge")),
        ([8, 8, 8], [8, 8, 8], None, Strength(0.3, "blind_judge")),
    ],
)
def test_the_coherence_search(plus, minus, scrambled, expected):
    means = dict(zip([0, 0.1, 0.2, 0.4, -0.1, -0.2, -0.4], [8, *plus, *minus], strict=True))
    assert search(means, scrambled, fallback=0.3) == expected


def test_affect_by_a_lexicon_of_ones_own(tmp_path):
    path = tmp_path / "words.csv"
    path.write_text("Word;Valence;Arousal;Emotions\nGlad;0,9;0,6;joy\nstorm;0,3;;\nshaken;0,1;0,8;Fear, surprise\n")
    texts = pl.Series(["GLAD, glad of the storm.", "", "Shaken!", "Nothing listed"])
    found = affect(texts, read_lexicon(path)).to_dict(as_series=False)
    assert found["emotion_words"] == [40, None, 100, 0]
    assert found["valence"] == pytest.approx([0.7, None, 0.1, None])
    assert found["arousal"] == pytest.approx([0.6, None, 0.8, None])
    assert found["words_of_fear"] == [0, None, 100, 0]
    assert found["words"] == [5, 0, 1, 2]
    assert found["repetition"] == pytest.approx([0.2, None, 0, 0])
    assert affect(pl.Series(["", "1"]), read_lexicon(path))["valence"].to_list() == [None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,valence\nglad,high\n", '"high" is not a number'),
        ("word,valence\nglad,1\nGlad,2\n", "listed twice"),
        ("word,valence\nglad,1\nsad,2\nTotal,3\n", "adds up the others"),
    ],
)
def test_a_faulty_lexicon_is_refused(text, message, tmp_path):
    (tmp_path / "words.csv").write_text(text)
    with pytest.raises(TomflowError, match=message):
        read_lexicon(tmp_path / "words.csv")


def test_the_built_in_lexicon_has_eight_emotions_that_fit_its_valences():
    valence = dict(
        read_lexicon(BUILT_IN)
        .explode("emotions", empty_as_null=False)
        .group_by("emotions")
        .agg(pl.mean("valence"))
        .rows()
    )
    assert len(valence) == 8
    assert min(valence["joy"], valence["trust"]) > 0.5 > max(valence["anger"], valence["fear"], valence["sadness"])
