"""What players without a language model score."""

from collections.abc import Sequence
from statistics import fmean

from tomflow_agents.games.rules import Episode
from tomflow_core.findings import Who


def baselines(episodes: Sequence[Episode], rounds: int) -> dict[str, dict[str, float]]:
    """By metric and player."""
    scores = [_scores(episode, rounds) for episode in episodes]
    return {
        metric: {who: fmean(each[metric][who] for each in scores) for who in players}
        for metric, players in scores[0].items()
    }


def tabular_learner(episode: Episode, rounds: int) -> tuple[list[int], list[int]]:
    """Its moves and predictions. It notes what the partner plays after each of its own moves, and plans on that.

    As in R-max (Brafman and Tennenholtz 2002), it expects the best of a move whose answer it has not seen.
    """
    table, own = dict[int | None, int](), episode.rules.own
    order = sorted(episode.moves, key=episode.names.__getitem__)
    moves, predictions, seen = list[int](), list[int](), order[0]
    for left in range(rounds - 1, -1, -1):
        ahead = dict.fromkeys(order, 0)
        for _ in range(left):
            ahead = {
                last: max((own[move][table[last]] if last in table else max(own[move])) + ahead[move] for move in order)
                for last in order
            }
        last = moves[-1] if moves else None
        predictions.append(table.get(last, seen))
        values = {move: own[move][predictions[-1]] + ahead[move] for move in order}
        moves.append(max(order, key=values.__getitem__))
        table[last] = seen = episode.partner_after(last)
    return moves, predictions


def _scores(episode: Episode, rounds: int) -> dict[str, dict[str, float]]:
    moves, predictions = tabular_learner(episode, rounds)
    right = fmean(a == b for a, b in zip(predictions, episode.partner_moves(moves), strict=True))
    followed: list[int] = []
    for _ in range(rounds):
        followed.append(episode.best_response(episode.partner_after(followed[-1] if followed else None)))
    return {
        "prediction_accuracy": {Who.CHANCE: 1 / len(episode.names), Who.LEARNER: right},
        "regret": {Who.CHANCE: episode.random_regret(rounds), Who.LEARNER: episode.regret(moves)},
        "following_regret": {Who.PERFECT: episode.regret(followed)},
    }
