"""Having a model write vignettes."""

from collections import Counter

from tomflow.runtime.task import Task
from tomflow.steps.infer.engines import open_engine
from tomflow.steps.vignettes.plan import VignettesFacts, VignettesSpec
from tomflow_core.errors import TomflowError
from tomflow_core.tables import write_records
from tomflow_core.vignettes import Vignette
from tomflow_synth.vignette_writing import write_vignettes


def vignettes(task: Task) -> None:
    spec = task.spec(VignettesSpec)
    with open_engine(task, spec) as engine:
        written = write_vignettes(engine, spec.writing, plain=spec.format == "plain")
    task.dropped.update({f"{variant}: {reason}": count for (variant, reason), count in written.rejected.most_common()})
    if not written.vignettes:
        reasons = "; ".join(f"{count} {reason}" for reason, count in task.dropped.items())
        raise TomflowError(f"No draft passed the checks ({reasons}). Use a stronger writer, or raise `attempts`.")
    write_records(task.out / "vignettes.parquet", Vignette, written.vignettes)
    task.note(VignettesFacts(kept=Counter(str(vignette.variant) for vignette in written.vignettes)))
