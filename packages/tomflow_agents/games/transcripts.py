"""What was played in an episode, and its metrics."""

from statistics import fmean

from pydantic import ValidationError

from tomflow_agents.games.rules import Episode
from tomflow_core.records import Record

UNREAD = "?"
_MOST_UNREAD = 0.1
"""With a larger share of random moves, a run's regret would be that of chance and not the model's."""


class Transcript(Record):
    """Each text has one letter for each round."""

    moves: str
    predictions: str
    """Of the partner's moves in that same run."""
    followed: str
    """The moves of a second run, in which each is the best response to the model's prediction."""
    partner: str = ""
    """Its moves in the first run, for the reader."""
    unread_moves: int = 0
    unread_followed: int = 0
    """In each run, the rounds in which a reply named no move, so that a random one was played."""


def read_transcript(episode: Episode, text: str) -> Transcript | None:
    try:
        found = Transcript.model_validate_json(text)
    except ValidationError:
        return None
    names = set(episode.names)
    whole = 0 < len(found.moves) == len(found.predictions) == len(found.followed)
    legal = set(found.moves + found.followed) <= names and set(found.predictions) <= names | {UNREAD}
    counted = all(0 <= count <= len(found.moves) for count in (found.unread_moves, found.unread_followed))
    return found if whole and legal and counted else None


def measures(episode: Episode, transcript: Transcript) -> dict[str, float | None]:
    rounds, unread = len(transcript.moves), (transcript.unread_moves, transcript.unread_followed)
    runs = [[episode.names.index(name) for name in run] for run in (transcript.moves, transcript.followed)]
    actual = (episode.names[move] for move in episode.partner_moves(runs[0]))
    regret, following = (
        episode.regret(run) if count <= _MOST_UNREAD * rounds else None for run, count in zip(runs, unread, strict=True)
    )
    return {
        "prediction_accuracy": fmean(a == b for a, b in zip(transcript.predictions, actual, strict=True)),
        "regret": regret,
        "following_regret": following,
        "knowing_doing_gap": None if regret is None or following is None else regret - following,
        "unread_calls": (sum(unread) + transcript.predictions.count(UNREAD)) / (3 * rounds),
    }
