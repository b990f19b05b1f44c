from hypothesis import given
from hypothesis import strategies as st

from tomflow_models.trees import batch_trees, grow_trees

sequences = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=8), min_size=1, max_size=12)


@given(sequences, st.integers(1, 30))
def test_each_token_sees_exactly_its_own_sequence_so_far(sequences, budget):
    trees = grow_trees(sequences, budget)
    assert sorted(index for tree in trees for index in tree.paths) == list(range(len(sequences)))
    for tree in trees:
        for index, path in tree.paths.items():
            for position, node in enumerate(path):
                seen = [tree.tokens[other] for other in range(node + 1) if node < tree.ends[other]]
                assert (seen, tree.positions[node]) == (sequences[index][: position + 1], position)


@given(sequences, st.integers(1, 30))
def test_only_a_single_chain_exceeds_the_budget(sequences, budget):
    trees = grow_trees(sequences, budget)
    batches = batch_trees(trees, budget, padding=0.3)
    assert sum(map(len, batches)) == len(trees)
    for batch in batches:
        if len(batch) * max(map(len, batch)) > budget:
            assert [tree.positions for tree in batch] == [list(range(len(batch[0])))]


def test_a_story_stands_once_and_unrelated_stories_stand_apart():
    stories = [[0] + [number] * 300 for number in (1, 2)]
    trees = grow_trees([story + [question] * 10 for question in range(3, 23) for story in stories], budget=2048)
    assert [len(tree) for tree in trees] == [301 + 20 * 10] * 2
