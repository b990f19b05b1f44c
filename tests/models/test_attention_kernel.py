"""What torch's choice of a kernel on a GPU depends on, at every call of attention."""

from dataclasses import replace

import pytest
import torch

from tomflow_models.backend import canary_scores
from tomflow_models.transformers_backend import TransformersBackend
from training import EXAMPLES, trained


@pytest.fixture
def calls(monkeypatch):
    """For each call, whether cuDNN was allowed, and tree attention's mask."""
    found, attend = [], torch.nn.functional.scaled_dot_product_attention

    def watched(query, key, value, *rest, **options):
        found.append((torch.backends.cuda.cudnn_sdp_enabled(), rest[0] if rest else None))
        return attend(query, key, value, *rest, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    return found


@pytest.mark.parametrize("share", [True, False])
@pytest.mark.parametrize("work", ["inference", "training"])
def test_cudnn_is_never_allowed_and_no_mask_needs_a_copy(tiny, encoder, tmp_path, calls, work, share):
    if work == "inference":
        canary_scores(TransformersBackend(replace(tiny, gpus=1 if share else 2), encoder, 2048), encoder)
    else:
        trained(tiny, tmp_path, EXAMPLES[:4], share=share, gradient_checkpointing=True)
    assert {allowed for allowed, _ in calls} == {False}
    masks = [mask for _, mask in calls if mask is not None]
    assert any(mask.shape[1] % 8 for mask in masks) == share
    assert all(mask.stride(0) % 8 == 0 and mask.stride(1) == 1 for mask in masks)
