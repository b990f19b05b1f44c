"""Telling a study whose probes were fitted before they had baselines. It loads no model for those unless asked to."""

from contextlib import suppress

from tomflow.runtime import layout
from tomflow_core.errors import TomflowError
from tomflow_core.store import MANIFEST, Facts, read_manifest


class ProbesFacts(Facts):
    since_baselines: bool = False


def has_earlier_probes() -> bool:
    """Under any settings. A result may have yet to be brought back from its backup."""
    stored = [path for root in (layout.RESULTS, layout.PRIVATE) for path in root.glob(f"probe/*.probes/*/{MANIFEST}")]
    for path in (*stored, *layout.shared(layout.BACKUPS).glob(f"*.probes.*/{MANIFEST}")):
        with suppress(TomflowError):  # `tomflow verify` names it.
            made = read_manifest(path.parent)
            if made.kind == "probes" and not made.facts_as(ProbesFacts).since_baselines:
                return True
    return False
