"""What was played in an episode, and its metrics."""

from statistics import fmean

from pydantic import ValidationError

from tomflow_agents.games.rules import Episode
from tomflow_core.records import Record

UNREAD = "?"


class Transcript(Record):
    """Each text has one letter for each round."""

    moves: str
    predictions: str
    """Of the partner's moves in that same run."""
    followed: str
    """The moves of a second run, in which each is the best response to the model's prediction."""
    partner: str = ""
    """Its moves in the first run, for the reader."""
    unread: int = 0
    """Replies that named no move. A random one took the place of each, but an unread prediction is wrong."""


def read_transcript(episode: Episode, text: str) -> Transcript | None:
    try:
        found = Transcript.model_validate_json(text)
    except ValidationError:
        return None
    names = set(episode.names)
    whole = 0 < len(found.moves) == len(found.predictions) == len(found.followed)
    legal = set(found.moves + found.followed) <= names and set(found.predictions) <= names | {UNREAD}
    return found if whole and legal and 0 <= found.unread <= 3 * len(found.moves) else None


def measures(episode: Episode, transcript: Transcript) -> dict[str, float]:
    played, followed = ([episode.names.index(name) for name in run] for run in (transcript.moves, transcript.followed))
    actual = (episode.names[move] for move in episode.partner_moves(played))
    regret, following = episode.regret(played), episode.regret(followed)
    return {
        "prediction_accuracy": fmean(a == b for a, b in zip(transcript.predictions, actual, strict=True)),
        "regret": regret,
        "following_regret": following,
        "knowing_doing_gap": regret - following,
    }
