"""Finds the modules that register ops and rules, so that no list of them has to be kept."""

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Generic, TypeVar

from xdsl.ir import Operation


@cache
def import_children(package_name: str) -> None:
    package = importlib.import_module(package_name)
    for child in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package_name}.{child.name}")


RuleT = TypeVar("RuleT")


class Registry(Generic[RuleT]):
    """Rules by op type. The modules of `package` add theirs when the first is looked up."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._rules: defaultdict[type[Operation], list[RuleT]] = defaultdict(list)

    def on(self, *op_types: type[Operation]) -> Callable[[RuleT], RuleT]:
        def register(rule: RuleT) -> RuleT:
            for op_type in op_types:
                self._rules[op_type].append(rule)
            return rule

        return register

    def rules_for(self, op_type: type[Operation]) -> Sequence[RuleT]:
        import_children(self._package)
        return self._rules.get(op_type, ())
