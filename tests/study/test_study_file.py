import re
import shutil

import pytest

from studies import load_study
from tomflow.runtime import bundle
from tomflow.runtime.planning import make_plan
from tomflow_core.errors import TomflowError

SMOKE = bundle.studies()["smoke"].read_text()


@pytest.mark.parametrize("name", bundle.studies())
def test_every_shipped_study_plans(name, tmp_path, monkeypatch):
    if (own_files := bundle.studies()[name].with_suffix("")).is_dir():
        monkeypatch.chdir(shutil.copytree(own_files, tmp_path / name))
    plan = make_plan(load_study(bundle.studies()[name]))
    assert plan.study.name == name
    final = [job for job in plan.of_kind("replies") if not (job.settings["step"] or job.settings["steering"])]
    assert len(final) == len(plan.study.models) + len(plan.of_kind("sft", "dpo", "grpo")) >= 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "2, learning_rate",
            "2, learning_rat",
            "training.sft.learning_rat is not a setting. Did you mean learning_rate?",
        ),
        ("models:", "modles:", "modles is not a setting. Did you mean models?"),
        ("{data: belief", "{dat: belief", "training.arms.tom.dat is not a setting. Did you mean data?"),
        ("format: chat", "formt: chat", "grading.judge.formt is not a setting. Did you mean format?"),
        ("data: belief_basics", "data: belief_story", "not a training set. Did you mean belief_stories?"),
        ("data: belief_basics", "data: tombench", "training.arms.tom.data is tombench, which is for evaluation only"),
        ("  metaphors:", "  metaphor:", "not a benchmark. Did you mean metaphors?"),
        ("benchmark: belief_basics", "benchmark: beliefs", "not one of the study's benchmarks"),
        ("{stories: 6,", "{modes: [choice],", "benchmarks.metaphors has free answers"),
        ("  judge: {source: tiny-random, format: chat}\n", "", "grading.judge must name a model"),
        ("engine: transformers", "engine: vlm", "'transformers' or 'vllm'"),
        ("confidence: 0.95", "confidence: 95", "stats.confidence is 95. Input should be less than 1"),
        ("confidence: 0.95", "confidence: 0,95", "stats.confidence is '0,95'. Input should be a valid number"),
        ("rank: 4", "rank: true", "training.lora.rank is True"),
        ("seeds: [0]", "seeds: [0, 0]", "training.seeds lists a value twice"),
        ("    tom:", "    ../tom:", "a name starts with a letter or digit"),
        ("name: smoke", "name: 2026", "Put it in quotes"),
        ("name: smoke", "", "name is missing"),
        ("tiny: {source: tiny-random}", "tiny: tiny-random", "models.tiny must hold settings, such as: source"),
        ("name: smoke", "name: smoke\nname: other", 'line 3: found duplicate key "name"'),
        ("random}", "random, training: {gpus: 3}}", "batch_size is 8, which the 3 GPUs of models.tiny.training cannot"),
        ("random}", "random, training: {strategy: fsdp}}", "models.tiny.training has `strategy: fsdp`, which needs"),
        ("random}", "random, inference: {quantization: fp8}}", "the transformers engine takes only nf4"),
        ("format: chat", "inference: {jobs: 2}", "grading.judge.inference.jobs must be 1"),
        ("{stories: 6,", "{samples: 3,", "metaphors has several `samples`, which would all be alike"),
        ("{stories: 6,", '{templates: {a: "{storry} {question}"},', "has {storry} in the template a"),
        ("{stories: 6,", "{grader: similarity,", "grading.embedder must name a model"),
        ("options: letters", "options: text, shuffles: 2", "has `shuffles`, but hides its options"),
        ("format: chat", "api: {base_url: 'https://me:secret@host/v1'}", "may hold no password"),
        ("format: chat", "api: {base_url: 'https://host', key_variable: sk-secret}", "not the key itself"),
        ("format: chat", "api: {base_url: 'https://host', key: sk-secret}", "grading.judge.api.key is not a setting"),
        (
            "tiny: {source: tiny-random}",
            "far: {source: far, api: {base_url: 'https://host'}}",
            "neither trained nor probed",
        ),
        ("data: belief_basics", "data: belief_basics, split: dev", "which are for a Hub data set"),
        ("data: belief_basics", "data: lab/ToM-Bench_en", "data is lab/ToM-Bench_en, which is for evaluation only"),
        (
            "data: belief_basics",
            "mix: [{data: figqa}, {data: opentom}]",
            "tom.mix.1.data is opentom, which is for eval",
        ),
        ("data: belief_basics", "data: figqa, pairs: {data: fantom}", "pairs.data is fantom, which is for evaluation"),
        (
            "data: belief_basics",
            "mix: [{data: figqa, wieght: 2}]",
            "mix.0.wieght is not a setting. Did you mean weight?",
        ),
        ("data: belief_basics", "mix: [{data: figqa}], per_story: 2", "has `per_story` beside `mix`"),
        ("data: belief_basics", "dpo: false", "training.arms.tom needs either `data` or `mix`"),
        ("examples: 32", "examples: 32, tokens: 900", "training.sft needs either `examples` or `tokens`"),
        ("examples: 32", "examples: every", "examples is 'every', and must be a whole number of at least 1, or `all`"),
        ("{stories: 6,", "{stand_in: {source: figqa},", "has a `stand_in`, which is for a file of your own"),
        ("data: belief_basics", "data: figqa, grpo: from_base", "training lacks `grpo`, which is the only stage of"),
        ("  sft: {examples: 32, epochs: 2, learning_rate: 1e-2}", "", "lacks `sft`, with which the arm tom begins"),
        ("random}", "random, trained: false}", "training has no model to train"),
        ("{stories: 6,", "{inverse_planning: true,", "`inverse_planning` is for mmtom_qa"),
        ("{stories: 6,", "{rounds: 5,", "`rounds` is for repeated_games"),
        ("  metaphors: {", "  repeated_games: {shots: 1, ", "takes no `shots`"),
        ("{stories: 6,", "{search: {against: tiny.base},", "its source must be belief_stories"),
        ("  metaphors: {", "  playroom_told: {search: {against: tiny.base, nodes: 201}, ", "more than 200 `nodes`"),
        ("  metaphors: {", "  belief_stories: {search: {against: tiny.base}, ", "The search has its own `stories`"),
        ("random}", "random, revision: 2025-13-01}", "is not a valid date. If it is text, put it in quotes"),
        ("random}", "random, revision: 2025-01-01 25:00:00}", "is not a valid date"),
        ("random}", "random, revision: 2025-01-01}", "revision is 2025-01-01, but must be text. Put it in quotes"),
        ("random}", "random, revision: !!int one}", "is not a valid int"),
        ("random}", "random, revision: !!bool perhaps}", "is not a valid bool"),
        ("random}", f"random, revision: {'1' * 5000}}}", "is not a valid int"),
        ("random}", f"random, revision: {'[' * 3000}{']' * 3000}}}", "nested too deeply"),
        ("random}", f"random, revision: {'{a: ' * 3000}{'}' * 3000}}}", "nested too deeply"),
        ("random}", "random, revision: &a [*a]}", "nested too deeply"),
        (SMOKE, "- " * 3000, "line 1: this is nested too deeply"),
        (SMOKE, "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "nested too deeply"),
        (SMOKE, "a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)), "repeated to"),
        (SMOKE, "? [[1]]\n: 1", "is not valid YAML"),
        ("{stories: 6,", "{labels_from: 0,", "is built in. `labels_from` is for a file of your own"),
        ("  seeds", "\tseeds", "Indent with spaces"),
        (SMOKE, "", "must hold settings"),
        (SMOKE, "#" * 1_000_001, "the limit for a settings file"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_once(tmp_path, old, new, message):
    assert old in SMOKE
    path = tmp_path / "params.yaml"
    path.write_text(SMOKE.replace(old, new, 1))
    with pytest.raises(TomflowError) as error:
        load_study(path)
    assert str(error.value).startswith(str(path))
    assert message in str(error.value)
    assert not re.search("\n|secret", str(error.value))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "params.yaml").write_bytes(SMOKE.replace("\n", "\r\n").encode(encoding))
    assert load_study(tmp_path / "params.yaml") == load_study(bundle.studies()["smoke"])


def test_a_file_in_a_code_page_is_refused_with_its_line(tmp_path):
    (tmp_path / "params.yaml").write_bytes(f"# A study\n# by Zoë\n{SMOKE}".encode("cp1252"))
    with pytest.raises(TomflowError, match="line 2: this is not UTF-8 text"):
        load_study(tmp_path / "params.yaml")
