"""The workflow, profiles and studies that are installed with the package."""

from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[2]

# A wheel holds a copy. An editable install uses the checkout's own.
_COPY = PACKAGES / "tomflow" / "bundled"
ROOT = _COPY if _COPY.is_dir() else PACKAGES.parent


def snakefile() -> str:
    """The installed Snakefile, for a study's own to include."""
    return str(ROOT / "Snakefile")


def studies() -> dict[str, Path]:
    return {"demo": ROOT / "params.yaml", **{path.stem: path for path in sorted((ROOT / "studies").glob("*.yaml"))}}
