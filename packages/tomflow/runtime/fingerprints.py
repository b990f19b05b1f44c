"""What a result's folder is named by."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tomflow.runtime import bundle
from tomflow_core.hashing import digest
from tomflow_core.settings import Settings

if TYPE_CHECKING:
    from grimp import ImportGraph

_DATA = (".css", ".jinja", ".js", ".json", ".tsv", ".yaml")


def fingerprint(kind: str, version: str, settings: Settings, inputs: Mapping[str, str]) -> str:
    """`inputs` are their fingerprints, by role."""
    return digest([kind, version, settings.hashed(), inputs])[:16]


@cache
def source_version(*modules: str) -> str:
    """The version of a cheap step: a hash of these modules, all of tomflow that they import, and their data files."""
    imports, found, waiting = _imports(), set[str](), set(modules)
    while waiting:
        found.add(module := waiting.pop())
        package = module.rpartition(".")[0] or module  # Importing a module runs its package too.
        waiting |= {package, *imports.find_modules_directly_imported_by(module)} - found
    files = sorted(file for module in found for file in _files_of(module))
    return digest([file.read_text(encoding="utf-8") for file in files])[:16]


@cache
def _imports() -> "ImportGraph":
    import grimp  # A job in a conda environment lacks it, and plans nothing.

    packages = [path.parent.name for path in bundle.PACKAGES.glob("tomflow*/__init__.py")]
    return grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)


def _files_of(module: str) -> Iterator[Path]:
    """A package has the files that are no module, such as its templates."""
    path = bundle.PACKAGES.joinpath(*module.split("."))
    if not path.is_dir():
        yield path.with_suffix(".py")
        return
    yield path / "__init__.py"
    folders = [each for each in path.iterdir() if each.is_dir() and not (each / "__init__.py").exists()]
    for folder in (path, *(each for each in folders if each != bundle.ROOT)):
        yield from (file for file in folder.iterdir() if file.suffix in _DATA)
