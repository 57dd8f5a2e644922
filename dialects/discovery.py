"""Finds the modules that register ops and rules, so that no list of them has to be kept."""

import importlib
import pkgutil
from functools import cache


@cache
def import_children(package_name: str) -> None:
    package = importlib.import_module(package_name)
    for child in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package_name}.{child.name}")
