"""A user's rule that reads a published table."""

import re

import polars as pl
import pytest

from own_rules import with_own_rule
from services import service
from studies import edit, rules_run, run

pytestmark = pytest.mark.slow


def test_it_runs_the_study_first_and_again_whenever_its_table_may_differ(study):
    def best(*options):
        done = run(study, "snakemake", "best", *options)
        return (study / "best.txt").read_text(), rules_run(done)

    with service(lambda _: "A") as server:
        models = {"far": {"source": "far", "api": {"base_url": server.url}}}
        edit(with_own_rule(study), {"models": models, "training": None, "tracking.mlflow": False})
        text, rules = best()
        assert (text, {"hosted_replies", "publish", "record", "best"} <= set(rules)) == ("mine 8", True)
        assert best() == ("mine 8", [])

        edit(study, {"benchmarks.implicature.stories": 3})
        assert re.search(r"^best +1$", run(study, "snakemake", "--dry-run", "best").stdout, re.M)
        edit(study, {"benchmarks.implicature.stories": 4})
        assert best() == ("mine 8", [])

        edit(study, {"benchmarks.implicature.stories": 2})
        assert (best()[0], pl.read_parquet(study / "work/tables/items.parquet")["item_id"].n_unique()) == ("mine 4", 4)
        # Every result of the first study is still there, and older than the rule's output.
        edit(study, {"benchmarks.implicature.stories": 4})
        run(study, "snakemake", "all")
        assert best() == ("mine 8", ["best", "table_copy", "table_copy"])

    (study / "other.yaml").write_text("column: n_clusters\n")
    assert best("--force", "--configfile", "other.yaml") == ("mine 4", ["best"])


def test_a_table_that_does_not_exist_is_named(study):
    path = with_own_rule(study) / "Snakefile"
    path.write_text(path.read_text().replace('table("scores"),', 'table("score"),'))
    done = run(study, "snakemake", "best", check=False)
    assert (done.returncode, "Traceback" in done.stdout) == (2, False)
    assert 'plan.table("score"): there is no such table. Did you mean scores?' in done.stdout
