"""Scoring and generation, beside lm-eval and beside a bare forward pass."""

from collections.abc import Iterator
from functools import partial

from perf import workloads
from perf.findings import Finding, require_close, require_equal, speedup
from perf.sides import Answer, Bench, Side, best_batch_size, in_turn
from perf.workloads import Stories
from tomflow_models.encoding import Encoder
from tomflow_models.vllm_environment import vllm_python

_SIZES = (1, 4, 16, 64, 256)
_TOLERANCE = 1e-3
_VLLM_SHARE = 0.35
"""Of a GPU's memory, for each side."""


def scoring(bench: Bench) -> Iterator[Finding]:
    first, *samples = workloads.fantom(bench, 4, generating=False)
    with (
        Side(bench, "ours.answering") as ours,
        Side(bench, "peers.harness", bench.peers) as peer,
        Side(bench, "peers.bare") as bare,
    ):
        check = ours.call("warm_up", requests=_flat([story for sample in samples for story in sample]))["check"]
        size = tune(peer, "score", first)
        run_bare = partial(_run_bare, bare, Encoder(bench.model, "plain"))
        run_bare(first)
        rounds = in_turn(samples, run_bare, partial(_run, ours, "score"), partial(_run, peer, "score", batch_size=size))
        agreed = _same_scores(ours, peer, samples, [answers[1:] for answers in rounds])
    for limit, mine, _ in rounds:
        require_equal("the number of tokens computed", mine["tokens"], limit["tokens"])
    yield speedup("Option scoring, FANToM", f"lm-eval `hf`, batch {size}", [r[1:] for r in rounds], 6, agreed)
    note = f"the same number of tokens; the first pass, with its check against the plain path, took {check:.0f} s"
    yield speedup("The same", "a bare forward pass", [[mine, limit] for limit, mine, _ in rounds], 0.8, note)


def unshared_scoring(bench: Bench) -> Iterator[Finding]:
    first, *samples = workloads.figqa_dev(bench, 45)
    with Side(bench, "ours.answering") as ours, Side(bench, "peers.harness", bench.peers) as peer:
        ours.call("warm_up", requests=_flat([story for sample in samples for story in sample]))
        size = tune(peer, "score", first)
        rounds = in_turn(samples, partial(_run, ours, "score"), partial(_run, peer, "score", batch_size=size))
        agreed = _same_scores(ours, peer, samples, rounds)
    yield speedup("Option scoring, Fig-QA", f"lm-eval `hf`, batch {size}", rounds, 1, agreed)


def generation(bench: Bench) -> Iterator[Finding]:
    first, *samples = workloads.fantom(bench, 3, generating=True)
    with Side(bench, "ours.answering") as ours, Side(bench, "peers.harness", bench.peers) as peer:
        ours.call("warm_up", requests=_flat([story for sample in samples for story in sample]))
        size = tune(peer, "generate", first)
        rounds = in_turn(samples, partial(_run, ours, "generate"), partial(_run, peer, "generate", batch_size=size))
        total, margins = 0, []
        for sample, (mine, theirs) in zip(samples, rounds, strict=True):
            _same_ids(ours, peer, sample)
            for request, ids, *texts in zip(_flat(sample), mine["ids"], mine["texts"], theirs["texts"], strict=True):
                total += 1
                if texts[0] != texts[1]:
                    margins.append(ours.call("margin", prompt=request["prompt"], reply=ids, other=texts[1])["margin"])
    note = f"{total - len(margins)} of {total} texts equal"
    if margins:
        note += f", the rest {require_close('ties', margins, _TOLERANCE)}"
    yield speedup("Greedy generation, FANToM", f"lm-eval `hf`, batch {size}", rounds, 5, note)


def vllm_scoring(bench: Bench) -> Iterator[Finding]:
    first, *samples = workloads.fantom(bench, 2, generating=False)
    share = _VLLM_SHARE if bench.gpu else None
    lm_eval = [str(path) for path in bench.peers.parents[1].glob("lib/*/site-packages")]
    requests = _flat([story for sample in samples for story in sample])
    with Side(bench, "ours.answering", engine="vllm", gpu_memory=share) as ours:
        longest = ours.call("warm_up", requests=requests)["longest"]
        with Side(bench, "peers.harness", vllm_python(), vllm=[longest, share], libraries=lm_eval) as peer:
            peer.call("score", requests=_flat(first)[:1], batch_size=None)
            rounds = in_turn(samples, partial(_run, ours, "score"), partial(_run, peer, "score", batch_size=None))
            agreed = _same_scores(ours, peer, samples, rounds)
    yield speedup("Label scoring through vLLM, FANToM", "lm-eval `vllm`, batched by vLLM", rounds, 7, agreed)


def _flat(stories: Stories) -> list[Answer]:
    return [request.model_dump() for story in stories for request in story]


def _run(side: Side, method: str, sample: Stories, **options: object) -> Answer:
    return side.call(method, requests=_flat(sample), **options)


def tune(peer: Side, method: str, sample: Stories) -> int:
    requests = _flat(sample)
    peer.call(method, requests=requests[:1], batch_size=1)
    sizes = [size for size in _SIZES if size < 4 * len(requests)]
    return best_batch_size(peer, method, sizes, requests=requests)


def _run_bare(bare: Side, encoder: Encoder, sample: Stories) -> Answer:
    """Each story's distinct tokens as one ordinary sequence."""
    seen: set[tuple[int, ...]] = set()
    rows = []
    for story in sample:
        read = [span.ids[:-1] for request in story for span in encoder.spans(request.prompt, request.candidates)]
        fresh = sorted({tuple(ids[: end + 1]) for ids in read for end in range(len(ids))} - seen)
        seen.update(fresh)
        rows.append([prefix[-1] for prefix in fresh])
    return bare.call("forward", rows=rows)


def _same_ids(ours: Side, peer: Side, sample: Stories) -> None:
    require_equal("their token ids", *(_run(side, "encode", sample)["ids"] for side in (ours, peer)))


def _same_scores(ours: Side, peer: Side, samples: list[Stories], rounds: list[list[Answer]]) -> str:
    for sample in samples:
        _same_ids(ours, peer, sample)
    gaps = [a - b for mine, theirs in rounds for a, b in zip(mine["logprobs"], theirs["logprobs"], strict=True)]
    return require_close(f"{len(gaps)} log-probabilities", gaps, _TOLERANCE)
