"""The parts of a paper, without a study."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomflow.study.training_sets import TRAINING_SETS
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_data.scored_sets import SCORED_SETS
from tomflow_report import literature
from tomflow_report.paper.bibliography import as_bibtex
from tomflow_report.paper.from_page import first_figure, methods_in
from tomflow_report.paper.table import Cell, Column, PaperTable, as_floats
from tomflow_report.tex_text import beyond_pdflatex, comment, escaped
from typesetting import compile_paper, letters

SOURCES = [each.source for each in (*BENCHMARKS.values(), *TRAINING_SETS.values(), *SCORED_SETS.values())]
WORKS = {
    *(source.citation for source in SOURCES if source.citation),
    *(work for works in (literature.METHODS, literature.SOFTWARE, literature.MODELS) for work in works.values()),
    literature.on_the_hub("some_one/a_model-1.0", "model"),
}
NARROW = r"""\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,array,booktabs,natbib}
\setlength{\emergencystretch}{3em}\begin{document}%s\end{document}"""


def test_every_public_source_has_a_citation_that_agrees_with_its_credit():
    assert all(source.title for source in SOURCES)
    for source in (source for source in SOURCES if source.is_downloaded):
        assert source.citation.names[0].partition(",")[0] in source.credit
        assert f"({source.citation.year})" in source.credit or source.citation.request
    assert len({work.key.lower() for work in WORKS}) == len(WORKS)


@pytest.mark.parametrize(
    ("model", "key"),
    [
        ("HuggingFaceTB/SmolLM2-360M-Instruct", "allal2025smollm2"),
        ("meta-llama/Meta-Llama-3-8B", "grattafiori2024llama"),
        ("meta-llama/Llama-2-7b-hf", "model-meta-llama-Llama-2-7b-hf"),
        ("Qwen/Qwen2.5-Coder-7B", "model-Qwen-Qwen2.5-Coder-7B"),
        ("someone/SmolLM2-135M", "model-someone-SmolLM2-135M"),
    ],
)
def test_a_model_is_given_only_its_own_paper(model, key):
    paper = literature.paper_of_model(model)
    assert (paper.key, bool(paper.request)) == (key, key.startswith("model-"))


@given(st.text() | st.text(alphabet="\\{}%$&#_^~ -\nab"), st.booleans())
def test_text_is_never_a_command_and_a_comment_never_ends(text, in_a_cell):
    latex = escaped(text, in_a_cell=in_a_cell)
    without_ours = re.sub(r"\\[&%$#_{}]|\\ensuremath\{(\\[A-Za-z]+|-)\}|(\\\w+)?\{\}", "", latex)
    assert not set(without_ours) & set("\\{}%$&#_^~\n\r")
    assert not set(comment(text)) & set("@\n\r")


def test_the_methods_are_the_pages_without_what_only_it_can_show():
    html = """<p>Before</p><article id="methods-text"><h3>A &amp; B</h3>
    <p>Of <code>a_b</code> <cite data-keys="x,y">(X; Y)</cite>,
    5% &lt;/article&gt;</p><details><p>No <cite data-keys="z">(Z)</cite></p></details><p class="soft page-only">No</p>
    <table><tr><th>Rate</th><th>Loss</th></tr><tr><td>[1]</td><td>2</td></tr></table></article>"""
    text, keys = methods_in(html)
    assert text.split("\n\n") == [
        "\\paragraph{A \\& B.}\nOf \\texttt{a\\_b} \\citep{x,y}, 5\\% \\textless{}/article\\textgreater{}",
        "\\begin{itemize}\n\\item{} Rate: [1]; Loss: 2.\n\\end{itemize}\n",
    ]
    assert keys == ["x", "y"]
    figure = '<figcaption>m_1: a change. <a href="figures/f.m.pdf">PDF</a>, <a href="f.svg">SVG</a></figcaption>'
    assert first_figure(html + figure) == ("figures/f.m.pdf", r"m\_1: a change.")


@pytest.mark.slow
def test_every_citation_and_every_character_that_is_not_flagged_compiles(tmp_path):
    characters = [each for each in map(chr, range(0x2300)) if not beyond_pdflatex(escaped(each))]
    assert {"é", "ł", "β", "€"} < set(characters)
    (tmp_path / "all.bib").write_text(as_bibtex(WORKS, ["Cite me@{home"]), encoding="utf-8")
    body = escaped(" ".join(characters)) + r"\nocite{*}\bibliographystyle{plainnat}\bibliography{all}"
    (tmp_path / "main.tex").write_text(NARROW % body, encoding="utf-8")
    text = letters(compile_paper(tmp_path))
    assert (tmp_path / "main.bbl").read_text().count(r"\bibitem") == len(WORKS)
    for each in ("Jan-Philipp Fränken", "Kydlíček", "LoRA: Low-Rank", "Instruments, & Computers", "some_one"):
        assert letters(each) in text


@pytest.mark.slow
@pytest.mark.parametrize(("benchmarks", "conditions"), [(4, 3), (15, 4), (15, 30)])
def test_the_table_fits_a_narrow_page_and_loses_no_cell(tmp_path, benchmarks, conditions):
    def value(column, row):
        return f"0.{column * conditions + row:03}"

    names = [f"Llama-3.1-70B-Instruct, implicature training {n} (SFT + DPO)" for n in range(conditions)]
    columns = [
        Column(
            Cell("W" * 60 if n == 1 else f"Conversational implicature {n}", "§↓", "task average by likelihood"),
            [Cell(value(n, row), "†*", "[-0.999, 1.000]") for row in range(conditions)],
            [Cell("-"), Cell("-"), Cell("13708 (5960)")],
        )
        for n in range(benchmarks)
    ]
    table = PaperTable(
        names, ["Chance", "Best blind rule", "Items (stories)"], columns, "A caption of some length. " * 35
    )
    (tmp_path / "main.tex").write_text(NARROW % (r"Table \ref{tab:paper}." + as_floats(table)), encoding="utf-8")
    text = compile_paper(tmp_path, bibliography=False)
    assert all(text.count(value(n, row)) == 1 for n in range(benchmarks) for row in range(conditions))
