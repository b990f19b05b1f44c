"""Playing episodes with a model. All of them advance together, so each round is one batch."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence

from tomflow_agents.games import prompts
from tomflow_agents.games.rules import Episode
from tomflow_agents.games.transcripts import UNREAD, Transcript
from tomflow_core.records import Record, Reply, Request

Answering = Callable[[Sequence[Request]], Iterable[Reply]]
Reader = Callable[[Reply, Sequence[str], bool], int | None]
"""Finds the one of some names that a reply chooses. The flag says that the model was asked for its own move."""


class Brief(Record):
    episode: Episode
    rounds: int
    written: bool
    """The model writes its answers."""

    @property
    def opening(self) -> str:
        """What the request's prompt must hold. Each call puts its own text in that place."""
        return self.prompt([], prompts.MOVE)

    def prompt(self, played: Sequence[int], question: str) -> str:
        return prompts.prompt(self.episode, self.rounds, played, question, written=self.written)


def play(answer: Answering, requests: Sequence[Request], read: Reader) -> Iterator[Reply]:
    """One reply for each request, whose text is the transcript."""
    tables = [_Table(request) for request in requests]
    while playing := [table for table in tables if len(table.moves) < table.brief.rounds]:
        asked = [table.calls() for table in playing]
        replies = {reply.request_id: reply for reply in answer([call for calls in asked for call in calls])}
        for table, calls in zip(playing, asked, strict=True):
            names = table.episode.names
            table.advance(
                *(_chosen(call, replies[call.request_id], names, read, own=call is calls[0]) for call in calls)
            )
    return (table.reply() for table in tables)


def foreseen(request: Request) -> Iterator[Request]:
    """As many calls as an episode takes, and as long."""
    table = _Table(request)
    for _ in range(table.brief.rounds):
        yield from table.calls()
        table.advance(0, 0, 0)


class _Table:
    """One episode's two runs. The model never sees its own predictions."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.brief = Brief.model_validate_json(request.brief)
        self.episode = self.brief.episode
        self.moves: list[int] = []
        self._predictions: list[int | None] = []
        self._followed: list[int] = []
        self._unread_moves = self._unread_followed = 0
        self._chance = random.Random(f"{request.brief}/{request.sample}")

    def calls(self) -> list[Request]:
        return [
            self._call("move", self.moves, prompts.MOVE),
            self._call("prediction", self.moves, prompts.PREDICTION),
            self._call("followed", self._followed, prompts.PREDICTION),
        ]

    def advance(self, move: int | None, prediction: int | None, to_follow: int | None) -> None:
        self._unread_moves += move is None
        self._unread_followed += to_follow is None
        guesses = [self._chance.choice(self.episode.moves) for _ in range(2)]
        self.moves.append(guesses[0] if move is None else move)
        self._predictions.append(prediction)
        self._followed.append(guesses[1] if to_follow is None else self.episode.best_response(to_follow))

    def reply(self) -> Reply:
        def spelled(run: Iterable[int | None]) -> str:
            return "".join(UNREAD if move is None else self.episode.names[move] for move in run)

        transcript = Transcript(
            moves=spelled(self.moves),
            predictions=spelled(self._predictions),
            followed=spelled(self._followed),
            partner=spelled(self.episode.partner_moves(self.moves)),
            unread_moves=self._unread_moves,
            unread_followed=self._unread_followed,
        )
        return Reply(request_id=self._request.request_id, key="", text=transcript.model_dump_json())

    def _call(self, name: str, played: Sequence[int], question: str) -> Request:
        request, text = self._request, self.brief.prompt(played, question)
        return request.model_copy(
            update={
                "request_id": f"{request.request_id}#{name}{len(played) + 1}",
                "prompt": request.prompt.replace(self.brief.opening, text),
                "method": "",
                "brief": "",
            }
        )


def _chosen(call: Request, reply: Reply, names: list[str], read: Reader, *, own: bool) -> int | None:
    if call.mode == "generate":
        return None if reply.refused else read(reply, names, own)
    # A tie goes by the name, which is drawn by chance. The order of the moves would favour cooperating.
    return names.index(max(zip(reply.logprobs, call.candidates, strict=True))[1].strip())
