import shutil

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tomflow_core.errors import TomflowError
from tomflow_core.records import Item
from tomflow_grade.judges import make_judge
from tomflow_grade.settings import JudgeSettings
from tomflow_models.entailing import EntailmentEngine
from tomflow_models.settings import Weights

ITEM = Item(item_id="i", cluster="i", context="", question="Where?", answer="the box")


def classifier(tiny, folder, *labels):
    shutil.copytree(tiny.base.path, folder)
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.pad_token, tokenizer.chat_template = tokenizer.eos_token, None
    model = AutoModelForSequenceClassification.from_pretrained(
        folder, id2label=dict(enumerate(labels)), pad_token_id=tokenizer.pad_token_id
    )
    (folder / "chat_template.jinja").unlink(missing_ok=True)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval(), tokenizer, EntailmentEngine(Weights(folder, "classifier"))


def test_it_gives_the_classifiers_own_probability_and_applies_the_threshold(tiny, tmp_path):
    model, tokenizer, engine = classifier(tiny, tmp_path / "model", "neutral", "ENTAILMENT", "contradiction")
    texts = ["in the box", "she will look in the bag first"]
    with torch.no_grad():
        inputs = [tokenizer(f"Where? {text}", "Where? the box", return_tensors="pt") for text in texts]
        expected = [model(**each).logits.softmax(-1)[0, 1].item() for each in inputs]
    judge = make_judge("entailment", engine, JudgeSettings(min_entailment=sum(expected) / 2), hosted=False)
    *given, endless = judge.judge([(ITEM, text) for text in [*texts, "box " * 20_000]])
    assert [each.probabilities[0] for each in given] == pytest.approx(expected, abs=1e-4)
    assert [each.score for each in given] == [2 * (each == max(expected)) for each in expected]
    assert (endless.score, endless.note) == (None, "the reply is too long for the classifier")


def test_a_classifier_of_something_else_is_refused(tiny, tmp_path):
    *_, engine = classifier(tiny, tmp_path / "model", "negative", "positive")
    with pytest.raises(TomflowError, match="negative, positive, and none is `entailment`"):
        make_judge("entailment", engine, JudgeSettings(), hosted=False).judge([(ITEM, "box")])
