"""One-file plugins. Their modules are named by their content, so `import` cannot find them."""

import hashlib
import importlib.util
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from neurogrow.errors import PluginError

PREFIX = "neurogrow_file_"


def import_file(path: Path) -> ModuleType:
    name = PREFIX + hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise PluginError("a one-file plugin must end in .py")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def blank_instance(path: Path, module: str, name: str) -> Any:
    """For unpickling: an object of a class in a plugin's file, which another process has yet to load."""
    try:
        found = attrgetter(name)(sys.modules.get(module) or import_file(path))
    except (OSError, AttributeError) as error:
        raise PluginError(f"this pickle needs {name} from the plugin {path}: {error}") from error
    return found.__new__(found)
