"""Running a user's Python file: apart from any other's, and with errors that name their line."""

import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from types import ModuleType

from pydantic import ValidationError

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest, file_digest

_MODULE = "tomflow_user_code"


class PlacedError(TomflowError):
    """It names its line already."""


class UserCode:
    """Making one runs the file."""

    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, path.resolve().parent
        self.opened = set[str]()
        """The files that it has read through Python, but for those of installed libraries."""
        self._sources = {str(path.resolve())}
        self._modules = {_MODULE: ModuleType(_MODULE)}  # A dataclass looks its module up.
        self._search_path = [str(self._folder)]
        self.module = self._modules[_MODULE]
        self.module.__file__ = str(path.resolve())
        with self.importing(), self.running():
            # Not by import, which would take cached bytecode for an edit of the same size in the same second.
            exec(compile(path.read_bytes(), self.module.__file__, "exec"), vars(self.module))
        self.checksum = digest(sorted(file_digest(Path(file)) for file in self._sources))
        """Of the file, and of the user's modules that it imports as it is run."""

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Lets it import the modules beside it, and in folders that it adds to `sys.path`.

        They are its own alone, since another file may have namesakes, and the checksum must not depend on what this
        process has imported before.
        """
        hidden, search_path, wrote = _taken_out([self._folder]), sys.path[:], sys.dont_write_bytecode
        sys.modules.update(self._modules)
        sys.path += self._search_path
        sys.dont_write_bytecode = True
        _listeners().append(self.opened)
        try:
            yield
        finally:
            _listeners().pop()
            added = [entry for entry in sys.path if entry not in search_path and not _is_installed(str(entry))]
            self._search_path = list(dict.fromkeys([*self._search_path, *added]))
            self._modules |= _taken_out(Path(entry).resolve() for entry in self._search_path)
            self._sources |= {file for module in self._modules.values() if (file := vars(module).get("__file__"))}
            self.opened |= self._sources
            sys.path[:] = [entry for entry in sys.path if entry not in added]
            for entry in self._search_path:
                sys.path_importer_cache.pop(entry, None)
            sys.modules.update(hidden)
            sys.dont_write_bytecode = wrote

    @contextmanager
    def running(self, doing: str = "") -> Iterator[None]:
        """An error is told by the last of the user's lines that led to it. What they print is no command's output."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except PlacedError:
            raise
        except (Exception, SystemExit) as error:
            places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
            places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
            own = [self._spell(file, line) for file, line in places if self._is_own(file)]
            late = isinstance(error, ImportError) and bool(doing)
            advice = " Import a module of your own at the top of the file." * late
            raise PlacedError(
                f"{own[-1] if own else self.path}: {_message(error).rstrip('.')}.{doing}{advice}"
            ) from None

    def place(self, function: object, generator: object = None) -> str:
        """Where a generator stands, or else where the function begins."""
        if frame := getattr(generator, "gi_frame", None):
            return self._spell(frame.f_code.co_filename, frame.f_lineno)
        code = getattr(function, "__code__", None)
        return self._spell(code.co_filename, code.co_firstlineno) if code else str(self.path)

    def _is_own(self, file: str) -> bool:
        return file in self._sources or (Path(file).is_relative_to(self._folder) and not _is_installed(file))

    def _spell(self, file: str, line: int | None) -> str:
        path = Path(file)
        shown = self.path.parent / path.relative_to(self._folder) if path.is_relative_to(self._folder) else path
        return f"{shown}, line {line}"


def _taken_out(folders: Iterable[Path]) -> dict[str, ModuleType]:
    """Remove from `sys.modules` those that were imported from these folders."""
    places = {path for folder in folders if folder.is_dir() for path in folder.iterdir()}
    names = {path.name.removesuffix(".py") for path in places}

    def is_there(name: str) -> bool:
        module = sys.modules.get(name)
        found = [*getattr(module, "__path__", ()), getattr(module, "__file__", None)]
        return any(Path(each).resolve() in places for each in found if each)

    packages = set(filter(is_there, names & sys.modules.keys()))
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in packages}


def _is_installed(path: str) -> bool:
    libraries = (Path(os.__file__).parent, Path(__file__).parent)
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts) or any(
        map(Path(path).is_relative_to, libraries)
    )


@cache
def _listeners() -> list[set[str]]:
    """The last set in this list gets the name of each file that is opened. There is one hook, as none can be undone."""
    listeners = list[set[str]]()

    def hook(event: str, arguments: tuple[object, ...]) -> None:
        if (
            listeners
            and event == "open"
            and isinstance(path := arguments[0], str | Path)
            and not _is_installed(str(path))
        ):
            listeners[-1].add(str(path))

    sys.addaudithook(hook)
    return listeners


def _message(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(
            f"{error.title}{''.join(f'.{part}' for part in each['loc'])}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
