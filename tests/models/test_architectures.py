import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from invoking import tomflow
from studies import run
from tomflow_core.errors import TomflowError
from tomflow_models.architectures import require_embedder, require_entailer, require_language_model
from tomflow_models.encoding import Encoder
from tomflow_models.folders import model_files, read_config

pytestmark = pytest.mark.lengthy


def config(kind, name, **rest):
    return {"model_type": kind, "architectures": [name], **rest}


T5 = config("t5", "T5ForConditionalGeneration", is_encoder_decoder=True)
BERT = config("bert", "BertModel")
NLI = config(
    "bart", "BartForSequenceClassification", is_encoder_decoder=True, id2label={"0": "neutral", "1": "ENTAILMENT"}
)
REMOTE = config("homemade", "HomemadeForCausalLM", auto_map={"AutoConfig": "configuration.Homemade"})
SEEING = config("llava", "LlavaForConditionalGeneration")


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (
            config("marian", "MarianMTModel", is_encoder_decoder=True),
            r"lab/m \(MarianMTModel\) is an encoder-decoder of",
        ),
        (config("t5", "T5EncoderModel", is_encoder_decoder=True), "has no head"),
        (NLI, "has no head"),
        (BERT, "is an encoder"),
        (config("roberta", "RobertaForMaskedLM"), "is an encoder"),
        (config("xlnet", "XLNetLMHeadModel"), "is an encoder"),
        (config("gemma3_text", "Gemma3TextModel", use_bidirectional_attention=True), "is an encoder"),
        (config("llama", "LlamaForSequenceClassification"), "has no head"),
        (config("llama", "LlamaModel", tie_word_embeddings=False), "has no head"),
        (config("vit", "ViTModel"), "not among transformers' causal"),
        (SEEING, "not among transformers' causal"),
        (config("homemade", "HomemadeForCausalLM"), "the installed transformers does not know"),
        ({}, "no model_type"),
        (REMOTE, "code from its own repository"),
        (config("llama", "LlamaForCausalLM", quantization_config={"bits": 4, "group_size": 64}), "MLX"),
        (config("llama", "LlamaForCausalLM", quantization_config={"quant_method": "awq"}), "needs gptqmodel"),
    ],
)
def test_what_is_no_language_model_is_refused(given, reason):
    with pytest.raises(TomflowError, match=reason):
        require_language_model(given, "lab/m")


@pytest.mark.parametrize(
    "given",
    [
        {"model_type": "llama"},
        T5,
        config("gpt2", "GPT2LMHeadModel"),
        config("gpt2", "GPT2Model"),
        config("mamba", "MambaForCausalLM"),
        config("gemma3", "Gemma3ForConditionalGeneration"),
        config("bert", "BertLMHeadModel", is_decoder=True),
        config("phi3", "Phi3ForCausalLM", auto_map={"AutoConfig": "configuration_phi3.Phi3Config"}),
        config("llama", "LlamaForCausalLM", quantization_config={"quant_method": "bitsandbytes"}),
    ],
)
def test_a_language_model_is_accepted(given):
    require_language_model(given, "lab/m")


def test_embedders_and_entailers_have_rules_of_their_own():
    for given in (BERT, T5, config("model2vec", "StaticModel")):
        require_embedder(given, "lab/m")
    require_entailer(NLI, "lab/m")
    for require in (require_embedder, require_entailer):
        with pytest.raises(TomflowError, match="code from its own repository"):
            require(REMOTE, "lab/m")
    with pytest.raises(TomflowError, match="no label `entailment`"):
        require_entailer(BERT, "lab/m")


@pytest.mark.vllm
def test_vllm_is_asked_which_architectures_it_has():
    require_language_model(SEEING, "lab/m", vllm=True)
    with pytest.raises(TomflowError, match="that vLLM supports by itself"):
        require_language_model(REMOTE, "lab/m", vllm=True)


INCOMPLETE = {
    "adapter": (["adapter_config.json", "adapter_model.safetensors", "tokenizer.json"], "is only an adapter"),
    "gguf": (["model-Q4_K_M.gguf"], "only as GGUF"),
    "described-gguf": (["config.json", "model-Q4_K_M.gguf"], "only as GGUF"),
    "pickled": (["config.json", "tokenizer.json", "pytorch_model.bin"], "lacks model.safetensors."),
}


@pytest.mark.parametrize(("files", "reason"), INCOMPLETE.values(), ids=INCOMPLETE)
def test_a_folder_without_weights_says_what_it_has_instead(tmp_path, files, reason):
    for name in files:
        (tmp_path / name).write_text("{}")
    with pytest.raises(TomflowError, match=reason):
        model_files(tmp_path, "./m")


def test_a_damaged_configuration_is_named(tiny, tmp_path):
    (shutil.copytree(tiny.base.path, tmp_path / "m") / "config.json").write_text("{")
    with pytest.raises(TomflowError, match=r"config\.json of the model \./m"):
        read_config(tmp_path / "m", "./m")


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = self.path.partition("?")[0].split("/")
        files, body = INCOMPLETE[parts[parts.index("lab") + 1]][0], {"id": "lab/m", "sha": "a" * 40}
        if "tree" in parts:
            body = [{"type": "file", "path": name, "size": 2, "oid": "b" * 40} for name in files]
        absent = "resolve" in parts and parts[-1] not in files
        text = b"{}" if "resolve" in parts else json.dumps(body).encode()
        self.send_response(404 if absent else 200)
        headers = {"X-Error-Code": "EntryNotFound"} if absent else {"ETag": "b" * 40}
        for name, value in (headers | {"X-Repo-Commit": "a" * 40, "Content-Length": len(text)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


ASK = """
import sys
from tomflow_core.errors import TomflowError
from tomflow_models import hub

for name in sys.argv[1:]:
    for ask in (hub.preview, hub.download):
        try:
            ask(f"lab/{name}", "main")
        except TomflowError as error:
            print("refused:", error)
"""


def test_a_repository_without_weights_is_refused_by_a_preview_and_by_a_download(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        online = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        said = run(tmp_path, sys.executable, "-c", ASK, *INCOMPLETE, HF_HOME=tmp_path / "hub", **online).stdout
        hub.shutdown()
    for name, (_, reason) in INCOMPLETE.items():
        assert [reason in line for line in said.splitlines() if f"refused: The model lab/{name} " in line] == [True] * 2
    # The configuration is now in the cache, and the list of files is not.
    offline = run(tmp_path, sys.executable, "-c", ASK, "pickled", HF_HOME=tmp_path / "hub").stdout
    assert "refused: The model lab/pickled at main is not in the Hub cache" in offline


def test_a_tokenizer_that_needs_its_own_code_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny.base.path, tmp_path / "m")
    own = {"tokenizer_class": "Homemade", "auto_map": {"AutoTokenizer": ["words.Homemade", None]}}
    (folder / "tokenizer_config.json").write_text(json.dumps(own))
    (folder / "config.json").write_text(json.dumps(REMOTE))
    with pytest.raises(TomflowError, match="never runs a model's own code"):
        Encoder(folder, "plain")


def test_a_command_outside_a_study_refuses_an_encoder_too(tiny, tmp_path):
    (shutil.copytree(tiny.base.path, tmp_path / "m") / "config.json").write_text(json.dumps(BERT))
    with pytest.raises(TomflowError, match="is an encoder"):
        tomflow("answer", "metaphors", "--model", tmp_path / "m")
