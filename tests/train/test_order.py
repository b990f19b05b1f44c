from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from tomflow_train.order import StorySampler


@given(st.lists(st.sampled_from("abcd"), max_size=30), st.integers(1, 9), st.integers(0, 5))
def test_an_epoch_holds_each_example_once(clusters, group_size, seed):
    sampler = StorySampler(clusters, group_size, seed)
    assert sorted(sampler) == list(range(len(clusters))) == list(range(len(sampler)))


def test_stories_stay_together_only_up_to_the_group_size():
    clusters = [str(story) for story in range(50) for _ in range(8)]

    def runs(group_size):
        return len(list(groupby(clusters[index] for index in StorySampler(clusters, group_size, 0))))

    assert runs(8) == 50
    assert 90 < runs(4) <= 100
    assert runs(1) > 380


def test_each_epoch_has_its_own_order():
    sampler = StorySampler("abcdefgh", 1, 0)
    first = list(sampler)
    sampler.set_epoch(1)
    assert list(sampler) != first
