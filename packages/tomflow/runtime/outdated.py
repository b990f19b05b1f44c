"""Finding the results of chat models whose templates or end tokens the first release misread.

A fingerprint cannot tell them apart: it is made before a model is downloaded, and must not change for other models.
"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import Loading, ModelFacts, ModelSpec, work_of
from tomflow_core.errors import TomflowError
from tomflow_core.store import read_manifest

if TYPE_CHECKING:
    from tomflow_models.encoding import Encoder

logger = logging.getLogger(__name__)


class Outdated:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._encoders: dict[str, Encoder | None] = {}

    def reason(self, job: Job) -> str | None:
        """Why a finished result must be made again. Only one of the first release costs a look at the tokenizer."""
        model = self._plan.jobs.get(job.inputs.get("model", ""))
        if not model or job.spec(Loading).format != "chat" or model.spec(ModelSpec).kind in ("tiny", "hosted"):
            return None
        if all(each.facts.encoding for each in work_of(read_manifest(job.directory))):
            return None
        if model.id not in self._encoders:
            self._encoders[model.id] = _encoder_of(model)
        if (encoder := self._encoders[model.id]) and is_corrected(job.kind, encoder):
            source = model.spec(ModelSpec).source
            return f"{job.directory} is from an earlier tomflow, which misread the chat format of {source}."
        return None

    def require_none(self) -> None:
        for job in self._plan.jobs.values():
            if job.manifest.exists() and (reason := self.reason(job)):
                raise TomflowError(f"{reason} Run `tomflow verify --repair`, then the workflow again.")


def is_corrected(kind: str, encoder: "Encoder") -> bool:
    """Whether a job of this kind gives another result for this model than it did in the first release."""
    turn = encoder.turn
    prompts = turn.answering != turn.opening
    answers = prompts or bool(turn.space)
    replies = encoder.needs_listed_ends or bool(turn.thought and turn.thought.needs_marks)
    if kind in ("sft", "dpo"):
        return answers or (encoder.needs_listed_ends and encoder.stop_id != encoder.tokenizer.eos_token_id)
    touched = {"states": prompts, "shifts": prompts, "grpo": prompts or replies, "vignettes": replies}
    return touched.get(kind, answers or replies)


def _encoder_of(model: Job) -> "Encoder | None":
    """A clone without the model and without a network still opens its results."""
    from tomflow_models import hub
    from tomflow_models.encoding import Encoder

    spec = model.spec(ModelSpec)
    if spec.kind == "folder":
        return Encoder(Path(spec.source).expanduser(), "chat")
    try:
        return Encoder(hub.described(spec.source, model.facts(ModelFacts).commit), "chat")
    except TomflowError as error:
        logger.warning(
            "The earlier results of %s could not be checked against its chat template. %s", spec.source, error
        )
        return None
