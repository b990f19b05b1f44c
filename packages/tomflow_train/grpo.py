"""trl's GRPO trainer. The advantages, the reference and the loss are trl's; the batches and the sampling are ours."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer
from trl.trainer.utils import add_fused_lm_head

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_models.budget import is_out_of_memory
from tomflow_train.curves import curves
from tomflow_train.replies import Replies
from tomflow_train.settings import MOST_WEIGHT, GrpoSettings, LoraSettings
from tomflow_train.shared_prompts import PAD
from tomflow_train.trainers import IGNORED, OnOurRows, Setup, common_arguments, frozen_copy, load_guarded, trainable
from tomflow_train.vllm_sampler import VllmSampler

Reward = Callable[[str, str, bool], float]
"""Of a reply's text, the gold answer, and whether the reply was cut off."""


def grpo_trainer(setup: Setup, settings: GrpoSettings, lora: LoraSettings | None, reward: Reward) -> Any:
    """Continues the checkpoint's adapter, or starts one. The model that it starts from is its reference."""
    if setup.sharded:
        raise TomflowError("GRPO cannot sample from a sharded model. Use `strategy: ddp`.")
    if settings.engine == "vllm" and setup.start.quantization:
        raise TomflowError("vLLM cannot sample from a quantized model in training. Use `engine: transformers`.")
    if settings.engine == "vllm" and setup.method == "full":
        raise TomflowError("vLLM can be handed only an adapter at each step. Use `engine: transformers`.")
    # The check of sharing must reach as far as a reply can.
    base, guard = load_guarded(setup, reach=[row.prompt + row.prompt[-1:] * settings.max_tokens for row in setup.rows])
    for module in base.modules():
        if isinstance(getattr(module, "attention_dropout", None), float):  # trl turns off only the dropout modules.
            module.attention_dropout = 0.0
    model = trainable(base, setup, lora)
    replies = Replies(setup.encoder, settings, plain=setup.start.format == "plain", shared=not guard.refusal)

    def rewards(completion_ids: list[list[int]], gold: list[str], **_: object) -> list[float]:
        read = map(replies.read, completion_ids)
        return [reward(text, wanted, cut_off) for (text, cut_off), wanted in zip(read, gold, strict=True)]

    exact = [(w, w.data) for w in model.parameters() if w.requires_grad and setup.method == "lora"]
    trainer = _GrpoTrainer(
        replies,
        partial(VllmSampler, setup, settings, model) if settings.engine == "vllm" else None,
        setup=setup,
        settings=settings,
        sharing=guard.verdict,
        model=model,
        reward_funcs=rewards,
        args=_config(setup, settings),
        train_dataset=Dataset.from_list([{"prompt": row.prompt, "gold": row.gold} for row in setup.rows]),
        processing_class=setup.encoder.tokenizer,
    )
    # trl rounds a quantised model's adapter to 16 bits, in which steps as small as GRPO's would be lost.
    for weights, data in exact:
        weights.data = data.to(weights.device)
    if setup.method == "full":
        trainer.beta, trainer.ref_model = settings.kl, frozen_copy(setup, shared=replies.shared)
        add_fused_lm_head(trainer.ref_model, temperature=settings.temperature, outputs=("log_probs", "entropy"))
    return trainer


def _config(setup: Setup, settings: GrpoSettings) -> Any:
    arguments = common_arguments(setup, settings)
    del arguments["max_length"]
    arguments["per_device_train_batch_size"] *= settings.samples
    return GRPOConfig(
        **arguments,
        num_generations=settings.samples,
        max_completion_length=settings.max_tokens,
        temperature=settings.temperature,
        # With a weight, trl would load a reference of its own, which could not share stories. Ours is set later.
        beta=0.0 if setup.method == "full" else settings.kl,
        use_bias_correction_kl=False,
        sync_ref_model=False,
        # One update for each draw, so the ratio of probabilities is 1, and nothing is ever clipped.
        num_iterations=1,
        steps_per_generation=1,
        importance_sampling_level="token",
        # The mean over all the tokens of a step's replies, so the losses of its passes add up.
        loss_type="dapo",
        scale_rewards="group",
        multi_objective_aggregation="sum_then_normalize",
        mask_truncated_completions=False,
        off_policy_mask_threshold=None,
        top_entropy_quantile=1.0,
        entropy_coef=0.0,
        use_adaptive_entropy=False,
        router_aux_loss_coef=0.0,
        disable_dropout=True,
        cast_lm_head_to_fp32=False,
        pad_to_multiple_of=None,
        # trl's own would import vLLM. With our sampler, trl weights each token by how much likelier the trainer finds
        # it than vLLM did. A cap on a whole reply's weight, its default, would drop long replies more than short ones.
        use_vllm=False,
        vllm_importance_sampling_correction=True,
        vllm_importance_sampling_mode="token_truncate",
        vllm_importance_sampling_clip_min=None,
        vllm_importance_sampling_clip_max=MOST_WEIGHT,
    )


class _GrpoTrainer(OnOurRows, GRPOTrainer):
    settings: GrpoSettings

    def __init__(self, replies: Replies, start_vllm: Callable[[], VllmSampler] | None, **arguments: Any) -> None:
        self._replies = replies
        self._start_vllm = start_vllm
        self._vllm: VllmSampler | None = None
        super().__init__(**arguments)
        self.use_vllm = bool(start_vllm)  # From here on, only trl's loss reads it.

    def train(self, **options: Any) -> None:
        with ExitStack() as running:
            if self._start_vllm:
                self._vllm = running.enter_context(closing(self._start_vllm()))
                self.vllm = self._vllm.version
            super().train(**options)
        taken = curves(self.state.log_history)
        if (taken["no_spread"] == 1).all():
            raise TomflowError(
                "GRPO learned nothing: for every prompt, all the replies got the same reward "
                f"(on average {taken['reward'].sum() / len(taken):+.1f}). "
                "If they break the format (-3), raise `max_tokens`, use `format: answer`, or do SFT first. "
                "If they are wrong (-1), raise `samples` or `temperature`. If they are right (+3), "
                "use harder examples, or give the arm `grpo: none`."
            )

    def get_train_dataloader(self) -> Any:
        """Batches of prompts, as in SFT. trl's own would drop an epoch's last batch if it is short."""
        prompts = self.args.per_device_train_batch_size // self.settings.samples
        return self._get_dataloader(self.train_dataset, "Training", prompts, self._get_train_sampler, is_training=True)

    def training_step(self, model: Any, rows: list[dict[str, Any]], count: Any = None) -> torch.Tensor:
        try:
            return self._step_in_passes(model, [row for row in rows for _ in range(self.settings.samples)])
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            lower = "`pass_size` or `gpu_memory`" if self._vllm else "`pass_size`"
            raise TomflowError(
                f"Out of memory in GRPO. Lower {lower}, or set `gradient_checkpointing: true`."
            ) from error

    def _step_in_passes(self, model: Any, rows: list[dict[str, Any]]) -> torch.Tensor:
        model.train()
        batch, losses, tokens = self._generate_and_score_completions(rows), [], []
        for part in self._passes(len(rows)):
            inputs = {name: values[part] if values.dim() else values for name, values in batch.items()}
            losses.append(super().training_step(model, inputs, None))
            tokens.append(int(self.accelerator.reduce(inputs["completion_mask"].sum(), "sum")))
        # trl would log the mean of the passes' means, which depends on their size.
        metrics = self._metrics["train"]

        def by_token(name: str) -> float:
            return float(sum(mean * size for mean, size in zip(metrics[name], tokens, strict=True)) / sum(tokens))

        metrics["kl"] = [by_token("kl")]
        metrics["sampled_tokens"] = [sum(tokens)]
        if self._vllm:
            metrics["sampler_gap"] = [by_token("sampling/sampling_logp_difference/mean")]
            self._vllm.require_agreement(metrics["sampler_gap"][0], step=self.state.global_step + 1)
        return torch.stack(losses).sum()

    def _passes(self, count: int) -> list[slice]:
        return [slice(first, first + self.settings.pass_size) for first in range(0, count, self.settings.pass_size)]

    def _prepare_inputs(self, inputs: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return inputs

    def _tokenize_prompts(self, prompts: list[list[int]]) -> tuple[list[list[int]], None, dict[str, Any]]:
        return prompts, None, {}

    def _generate_single_turn(self, prompts: list[list[int]], *_: object) -> tuple[list[list[int]], Any, None]:
        """A reply's seed is its place in the run, so it is the same after a restart and on any number of GPUs."""
        first = self.accelerator.process_index * len(prompts)
        seeds = [int(digest([self.args.seed, self.state.global_step, first + n])[:12], 16) for n in range(len(prompts))]
        if self._vllm:
            return *self._vllm.draw(self._replies.asked(prompts, seeds)), None
        self.model.eval()
        with self.accelerator.autocast():
            drawn = self._replies.draw(self.model if self.whole else self.model.get_base_model(), prompts, seeds)
        self.model.train()
        return drawn, None, None

    def _get_per_token_logps_and_entropies(
        self, model: Any, ids: torch.Tensor, mask: torch.Tensor, width: int, **_: object
    ) -> tuple[torch.Tensor, torch.Tensor, None]:
        """Of the last `width` columns, which hold the replies."""
        parts = [self._score(model, ids[part], mask[part], width) for part in self._passes(len(ids))]
        logprobs, entropies = map(torch.cat, zip(*parts, strict=True))
        return logprobs, entropies, None

    def _score(self, model: Any, ids: torch.Tensor, mask: torch.Tensor, width: int) -> list[torch.Tensor]:
        """trl pads prompts on the left, which shifts absolute positions, and which recurrent layers read as text."""
        length, inputs = ids.shape[1], {}
        labels = ids.masked_fill(mask == 0, IGNORED)
        labels[:, :-width] = IGNORED
        if self._replies.shared:
            inputs["context_ids"] = ids.masked_fill(mask == 0, PAD)[:, : -width - 1]
            skipped, kept = torch.full_like(ids[:, :1], length - width - 1), width + 1
        else:
            skipped, kept = mask.argmax(1, keepdim=True), length
        columns = (skipped + torch.arange(kept, device=ids.device)) % length
        whole = {"input_ids": ids, "attention_mask": mask, "labels": labels}
        inputs |= {name: values.gather(1, columns) for name, values in whole.items()}
        with self.accelerator.autocast():
            output = model(**inputs, fused_lm_head=True)
        before = torch.arange(length - width - 1, length - 1, device=ids.device) - skipped
        return [values.gather(1, before) for values in (output.log_probs, output.entropy)]
