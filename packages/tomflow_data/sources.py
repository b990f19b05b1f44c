"""Every source of data, with its pin, credit and terms."""

import csv
from functools import cache
from pathlib import Path
from urllib.parse import quote

from tomflow_core.settings import Settings


class Source(Settings):
    name: str
    credit: str
    terms: str
    evaluation_only: bool = False
    """Its authors ask that no model be trained on it."""
    repository: str | None = None
    """On GitHub."""
    commit: str | None = None
    address: str | None = None
    """Where its files are, if not on GitHub."""

    @property
    def is_downloaded(self) -> bool:
        return bool(self.address or self.repository)


class PinnedFile(Settings):
    source: str
    path: str
    """Within the source's repository, and within its folder in a mirror."""
    sha256: str
    """Empty if none is known. The first download's then stands for it."""
    url: str


TOMBENCH = Source(
    name="tombench",
    credit="ToMBench, Chen et al. (2024)",
    terms="MIT; no training",
    evaluation_only=True,
    repository="zhchen18/ToMBench",
    commit="4f491f0784ed31ef93a8837615fbc48f885cf78d",
)
EXPLORETOM = Source(
    name="exploretom",
    credit="ExploreToM, Sclar et al. (2024), in a third party's Excel conversion",
    terms="CC BY-NC 4.0",
    repository="bigai-ai/ToM-RL",
    commit="2c9242673123ad76540dcef610925b657ae87dd0",
)
FIGQA = Source(
    name="figqa",
    credit="Fig-QA, Liu et al. (2022)",
    terms="MIT",
    repository="nightingal3/Fig-QA",
    commit="fb638f847fb6ef0f336c6f6fd71a3a5311d0b48b",
)
PROOFWRITER = Source(
    name="proofwriter",
    credit="ProofWriter, Tafjord et al. (2021), in Logic-LLM's subset",
    terms="the subset's repository is MIT; the original's terms are unchecked",
    repository="teacherpeterpan/Logic-LLM",
    commit="d29f1e5e7203e8826cb9c41ba3003e43dc0b9d34",
)
IMPPRES = Source(
    name="imppres",
    credit="IMPPRES, Jeretic et al. (2020)",
    terms="CC BY-NC 4.0",
    repository="facebookresearch/Imppres",
    commit="fd6e319aaff00df04bd410078239f2fee555fbfa",
)
BABI = Source(
    name="babi",
    credit="bAbI, Weston et al. (2015), in a third party's copy",
    terms="CC BY 3.0",
    repository="diixo/bAbi-tasks-with-transformer-model",
    commit="ef2bdcb7d297d83097983b27c79336558fe06a94",
)
FANTOM = Source(
    name="fantom",
    credit="FANToM, Kim et al. (2023)",
    terms="MIT; no training",
    evaluation_only=True,
    address="https://storage.googleapis.com/ai2-mosaic-public/projects/fantom",
)
HU_PRAGMATICS = Source(
    name="hu_pragmatics",
    credit="Hu et al. (2023)",
    terms="no licence is stated",
    repository="jennhu/lm-pragmatics",
    commit="9fd4be5c0e43162c9d6e09b6024cc000e40b3398",
)
BIGTOM = Source(
    name="bigtom",
    credit="BigToM, Gandhi et al. (2023)",
    terms="MIT",
    repository="cicl-stanford/procedural-evals-tom",
    commit="fe647d680bddb69f738519313bed625f9e93b549",
)
TOMI = Source(
    name="tomi",
    credit="ToMi, Le et al. (2019)",
    terms="CC BY-NC 4.0",
    repository="facebookresearch/ToMi",
    commit="dea2bca9b366c41cdab0bd717353cc02453e193e",
)
HITOM = Source(
    name="hitom",
    credit="Hi-ToM, He et al. (2023)",
    terms="Apache-2.0",
    repository="ying-hui-he/Hi-ToM_dataset",
    commit="56dda76fbbbcd510d51e91837fe19b7df2108562",
)
OPENTOM = Source(
    name="opentom",
    credit="OpenToM, Xu et al. (2024)",
    terms="CC BY-NC 4.0; no training; not to be sent to services that train on it",
    evaluation_only=True,
    repository="seacowx/OpenToM",
    commit="3f22b66276b2d7ca5fe573c28c79cc0d077aafc5",
)
ADV_CSFB = Source(
    name="adv_csfb",
    credit="Adv-CSFB, Shapira et al. (2023)",
    terms="no licence is stated",
    repository="salavi/Clever_Hans_or_N-ToM",
    commit="a16b224e3b046405f14d59439fb58c8a548aa801",
)
MMTOM_QA = Source(
    name="mmtom_qa",
    credit="MMToM-QA, Jin et al. (2024), as text",
    terms="MIT",
    repository="chuanyangjin/MMToM-QA",
    commit="cba94f39369828bf6f6173d3b8fd36f128fa0926",
)
MUMA_TOM = Source(
    name="muma_tom",
    credit="MuMA-ToM, Shi et al. (2024), as text",
    terms="Apache-2.0",
    repository="SCAI-JHU/MuMA-ToM",
    commit="a62569aff7c99c60f37b037537a26fac5125b49c",
)
TOMSTORIES = Source(
    name="tomstories",
    credit="ToMStories, Subbiah, Tsai and McKeown; written by Claude Sonnet 4.6",
    terms="no licence is stated",
    repository="melaniesubbiah/tomstories",
    commit="da014b31212e23dce2d32b8747c584a01626063b",
)
TOMSTORIES_PHRASES = TOMSTORIES.model_copy(
    update={
        "name": "tomstories_phrases",
        "credit": "ToMStories' indicator phrases, Subbiah, Tsai and McKeown; written by 14 models",
        "commit": "dbbd77720dcbe1e3cc9315475ef63380290e08f8",
    }
)
SUBTEXT = Source(
    name="subtext",
    credit="model-written for tomflow; not validated on people",
    terms="part of tomflow",
    evaluation_only=True,
)
MINDCA = Source(
    name="mindca",
    credit="MIND-CA, Kovatchev et al. (2020), scored by that study's raters",
    terms="CC BY 4.0",
    repository="venelink/mindreading-coling",
    commit="4c06fa524e74e92cdb1c679cebee8a416b25d956",
)
TOMCHALLENGES = Source(
    name="tomchallenges",
    credit="ToMChallenges, Ma et al. (2023), marked by that study's graders",
    terms="no licence is stated",
    repository="xiaomeng-ma/ToMChallenges",
    commit="6350d865ff891987ff07218b6694b9e551407055",
)
FAUXPAS_EAI = Source(
    name="fauxpas_eai",
    credit="FauxPas-EAI, Shapira et al. (2023), marked by a researcher and a clinical psychologist",
    terms="CC BY-SA",
    repository="natalieShapira/FauxPasEAI",
    commit="5eb9e299cfbf04f67a7a6c4f961080fc9c9df567",
)


def generated(name: str) -> Source:
    return Source(name=name, credit="generated by tomflow from model-written templates", terms="part of tomflow")


def written(name: str) -> Source:
    credit = "model-written for tomflow, with model-written rubrics; not validated on people"
    return Source(name=name, credit=credit, terms="part of tomflow", evaluation_only=True)


def pinned_files(source: Source) -> list[PinnedFile]:
    if not source.is_downloaded:
        return []
    address = source.address or f"https://raw.githubusercontent.com/{source.repository}/{source.commit}"
    return [
        PinnedFile(**row, url=f"{address}/{quote(row['path'])}") for row in _checksums() if row["source"] == source.name
    ]


@cache
def _checksums() -> list[dict[str, str]]:
    with Path(__file__).with_name("checksums.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
