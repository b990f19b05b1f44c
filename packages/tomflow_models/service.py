"""One call to a service that speaks OpenAI's protocol, tried again while there is hope."""

import os
import random
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NoReturn

import openai
from pydantic import BaseModel, Field, ValidationError, field_validator
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    sleep_using_event,
    stop_after_attempt,
    wait_exponential,
)

from tomflow_core.errors import TomflowError
from tomflow_models.settings import Api

_BACK_OFF = wait_exponential(multiplier=0.5, max=60)
_LONGEST_ASKED = 900
_FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _joined(cls, content: object) -> object:
        """Some services send a list of parts."""
        if not isinstance(content, list):
            return content
        return "".join(
            part.get("text", "") for part in content if isinstance(part, dict) and part.get("type") == "text"
        )


class Choice(BaseModel):
    message: Message | None = None
    text: str | None = None
    finish_reason: str | None = None


class Usage(BaseModel):
    total_tokens: int | None = None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    model: str | None = None
    usage: Usage | None = None


class _PassingError(Exception):
    """Another try may succeed."""


class _ToldToWaitError(_PassingError):
    """The service has said when to try again."""


class Service:
    """Several threads may call it. When it is told to wait, all of them do."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._key = os.environ.get(api.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise TomflowError(f"{api.key_variable} holds a line break or another character that no key has.")
        # The client's own retries ignore a long Retry-After.
        self._client = openai.OpenAI(
            base_url=api.base_url, api_key=self._key or "none", max_retries=0, timeout=api.timeout
        )
        self._resume = 0.0
        self.stopping = threading.Event()
        """Once it is set, nothing more is sent."""

    def complete(self, body: dict[str, Any]) -> Completion:
        tries = self._api.retries + 1
        retrying = Retrying(
            retry=retry_if_exception_type(_PassingError),
            stop=stop_after_attempt(tries),
            wait=_own_pause,
            sleep=sleep_using_event(self.stopping),
            reraise=True,
        )
        try:
            return retrying(self._send, body)
        except _PassingError as error:
            raise TomflowError(
                f"{self._api.base_url} failed {tries} times in a row ({error}). Run again later."
            ) from None

    def close(self) -> None:
        self._client.close()

    def _send(self, body: dict[str, Any]) -> Completion:
        while (pause := self._resume - time.monotonic()) > 0 and not self.stopping.wait(pause):
            pass
        if self.stopping.is_set():
            raise TomflowError("The run is stopping.")
        try:
            text = self._client.post(
                "/chat/completions" if "messages" in body else "/completions", cast_to=str, body=body
            )
        except openai.APIConnectionError as error:
            raise _PassingError(self._redacted(f"{error} {error.__cause__ or ''}".strip())) from None
        except openai.APIStatusError as error:
            return self._after(error)
        with suppress(ValidationError):
            completion = Completion.model_validate_json(self._redacted(text))
            first = completion.choices[0]
            answered = first.message or first.text is not None or first.finish_reason == "content_filter"
            if answered and first.finish_reason not in ("error", "abort"):
                return completion
        if '"total_tokens"' in text:  # It has been paid for, and another try would be too.
            raise TomflowError(f"{self._api.base_url} sent no usable completion: {self._redacted(text)[:300]}")
        raise _PassingError(f"its answer is no completion: {self._redacted(text)[:200]}")

    def _after(self, error: openai.APIStatusError) -> Completion:
        status, said = error.status_code, " ".join(self._redacted(error.response.text).split())[:300]
        if error.code in _FILTERED:
            return Completion(choices=[Choice(message=Message(refusal=said))], usage=Usage(total_tokens=0))
        if (status in (408, 409, 429) or status >= 500) and error.code != "insufficient_quota":
            self._put_off(f"HTTP {status}: {said}", seconds_to_wait(error.response.headers))
        advice = ""
        if status in (401, 403):
            advice = f" Check the key in {self._api.key_variable}." if self._key else f" Set {self._api.key_variable}."
        elif status == 404:
            advice = " Check the model's name, and that the address ends as the service says, often with /v1."
        elif "max_completion_tokens" in said or "temperature" in said:
            advice = " For a reasoning model, set `reasoning_tokens`."
        raise TomflowError(f"{self._api.base_url} answered HTTP {status}: {said}{advice}") from None

    def _put_off(self, reason: str, wait: float | None) -> NoReturn:
        if wait is None:
            raise _PassingError(reason) from None
        if wait > _LONGEST_ASKED:
            raise TomflowError(
                f"{self._api.base_url} asks to wait {wait / 60:.0f} minutes ({reason}). Run again then."
            ) from None
        self._resume = max(self._resume, time.monotonic() + wait)
        raise _ToldToWaitError(reason) from None

    def _redacted(self, text: str) -> str:
        """A service may quote the key. A short one is a stand-in, and might be a word of a reply."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _own_pause(state: RetryCallState) -> float:
    """A wait that the service asked for holds for every thread, so it is kept before sending instead."""
    told = state.outcome and isinstance(state.outcome.exception(), _ToldToWaitError)
    return 0.0 if told else _BACK_OFF(state) * random.uniform(0.5, 1)


def seconds_to_wait(headers: Any) -> float | None:
    """Retry-After holds seconds or a date."""
    asked = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError, OverflowError):
        return max(0.0, float(parsedate_to_datetime(asked).timestamp()) - time.time())
    return None
