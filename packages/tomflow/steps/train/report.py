"""What the report says of training, beside its methods."""

from tomflow.study.schema import Study
from tomflow_report.content import Notes, Tables


def notes(tables: Tables, study: Study) -> Notes:
    grpo = study.training and study.training.grpo
    templates = [text for entry in study.benchmarks.values() for text in entry.templates.values()]
    if not grpo or grpo.format != "reasoning" or any("<think>" in text for text in templates):
        return Notes()
    caution = "GRPO rewarded reasoning in tags, but no test asks for that format, so none may show what it taught."
    return Notes(cautions=[caution])
