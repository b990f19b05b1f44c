"""Text to token ids. Training, inference and probing all get their ids here."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from transformers import AutoTokenizer

from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_models.settings import PromptFormat
from tomflow_models.trees import common_length

_SLOT = "TOMFLOWSLOT"
# Some chat templates write today's date, which would make each day's prompts differ.
_TEMPLATE_DATE = date(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


@dataclass(frozen=True)
class Span:
    """A token sequence, of which `ids[start:]` is scored or learned."""

    ids: list[int]
    start: int


class Encoder:
    def __init__(self, folder: Path, prompt_format: PromptFormat) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self._folder = folder
        self._chat = prompt_format == "chat"
        if self._chat and not self.tokenizer.chat_template:
            raise TomflowError(f"The model in {folder} has no chat template. Set `format: plain` for it.")
        self._special = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]

    def prompt(self, text: str) -> list[int]:
        return self._encode(text, "")

    def spans(self, prompt: str, continuations: Sequence[str]) -> list[Span]:
        """Encode each continuation together with the prompt, as the model would have read them in one text.

        A token may span the join. So all spans start where the first of them departs from the prompt's own
        tokens: each is then non-empty, and all are conditioned on the same context.
        """
        if not all(text.strip() for text in continuations):
            raise TomflowError(f"An option or answer is empty, after the prompt ending {prompt[-60:]!r}.")
        alone = self.prompt(prompt)
        wholes = [self._encode(prompt, text) for text in continuations]
        start = min(min(common_length(alone, whole), len(whole) - 1) for whole in wholes)
        if start == 0:
            raise TomflowError(f"The prompt {prompt!r} is too short to condition on.")
        return [Span(whole, start) for whole in wholes]

    def candidates(self, request: Request) -> list[Span]:
        if not request.apart:
            return self.spans(request.prompt, request.candidates)
        prompt = self.prompt(request.prompt)
        return [Span(prompt + self._ids(text, markup=False), len(prompt)) for text in request.candidates]

    def training_spans(self, prompt: str, answers: Sequence[str]) -> list[Span]:
        """As `spans`, each followed by the token that ends a reply."""
        return [Span([*span.ids, self.stop_id], span.start) for span in self.spans(prompt, answers)]

    def length(self, request: Request) -> int:
        """How much of the model's context a request can take."""
        if request.mode == "choice":
            return max(len(span.ids) for span in self.candidates(request))
        return len(self.prompt(request.prompt)) + request.max_tokens

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    @cached_property
    def stop_id(self) -> int:
        """The token that ends a reply: the template's end of turn in chat, else the model's own EOS."""
        if self._chat:
            turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": _SLOT}]
            after = self._ids(self._render(turns, opening=False).partition(_SLOT)[2].strip(), markup=True)
            if after and self.tokenizer.convert_ids_to_tokens(after[0]) in self._special:
                return after[0]
        if self.tokenizer.eos_token_id is None:
            raise TomflowError(f"The tokenizer in {self._folder} has no EOS token. Set `eos_token` in its config.")
        return int(self.tokenizer.eos_token_id)

    @cached_property
    def stop_ids(self) -> frozenset[int]:
        return frozenset({self.stop_id, self.tokenizer.eos_token_id} - {None})

    @cached_property
    def context_length(self) -> int | None:
        """None for an architecture that states no limit."""
        return self._stated("max_position_embeddings", "n_positions", "max_seq_len")

    @property
    def layers(self) -> int | None:
        return self._stated("num_hidden_layers", "n_layer")

    def _stated(self, *keys: str) -> int | None:
        config = json.loads((self._folder / "config.json").read_bytes())
        config = config.get("text_config", config)
        return next((int(config[key]) for key in keys if config.get(key)), None)

    def _encode(self, prompt: str, continuation: str) -> list[int]:
        if not self._chat:
            return self._bos + self._ids(prompt + continuation, markup=False)
        # The template writes BOS itself, and the assistant's turn opens without a space.
        reply = continuation.lstrip(" ")
        if not any(token in prompt or token in reply for token in self._special):
            return self._ids(self._render([{"role": "user", "content": prompt}]) + reply, markup=True)
        before, _, after = self._render([{"role": "user", "content": _SLOT}]).partition(_SLOT)
        pieces = [(before, True), (prompt, False), (after, True), (reply, False)]
        return [token for text, markup in pieces for token in self._ids(text, markup=markup)]

    @cached_property
    def _bos(self) -> list[int]:
        first = self.tokenizer("a")["input_ids"][:1]
        return list(first) if first == [self.tokenizer.bos_token_id] else []

    def _ids(self, text: str, *, markup: bool) -> list[int]:
        """Outside a template's own markup, text that spells a special token stays text."""
        encoded = self.tokenizer(text, add_special_tokens=False, split_special_tokens=not markup, verbose=False)
        return list(encoded["input_ids"])

    @cached_property
    def _template(self) -> str:
        template = _TODAY.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[2])), self.tokenizer.get_chat_template())
        if "strftime_now(" in template:
            raise TomflowError(
                f"The chat template in {self._folder} writes today's date in a way that tomflow cannot fix. "
                "Use a copy of the model whose template states a date."
            )
        return template

    def _render(self, turns: list[dict[str, str]], *, opening: bool = True) -> str:
        options = {"chat_template": self._template, "tokenize": False, "add_generation_prompt": opening}
        return str(self.tokenizer.apply_chat_template(turns, **options))
