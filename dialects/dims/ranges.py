"""What is known of the named dims: the least and the greatest value of each."""

from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dims.expr import MAX_DIM, Dim, Symbol, symbol, symbol_name
from tenon.dialects.dims.substitution import evaluate, names_in


class Ranges:
    def __init__(self) -> None:
        self._spans: dict[str, tuple[int, int]] = {}

    def learn(self, condition: Condition) -> None:
        """Narrows the range of a name that `condition` compares with a number, if it does."""
        if limit := _as_limit(condition):
            low, high = self._spans.get(limit.name, (0, MAX_DIM))
            self._spans[limit.name] = max(low, limit.low), min(high, limit.high)

    def supersede(self, condition: Condition) -> bool:
        """Whether `condition` limits a name less strictly than others that were learnt do."""
        if (limit := _as_limit(condition)) is None:
            return False
        low, high = self._spans.get(limit.name, (0, MAX_DIM))
        return not (0 < limit.low == low or MAX_DIM > limit.high == high)

    def _bounded(self, *dims: Dim) -> dict[str, Dim]:
        names = (name for name in names_in(*dims) if name in self._spans)
        return {name: Symbol(name, *self._spans[name]).as_dim() for name in names}

    def decide(self, condition: Condition) -> bool | None:
        """Whether it holds throughout the ranges, or None if that depends on the sizes."""
        return condition.at(self._bounded(condition.lhs, condition.rhs)).decide()

    def simplify(self, dim: Dim) -> Dim:
        """A dim that equals `dim` while each name stays in its range."""
        if not self._spans or not (bounded := self._bounded(dim)):
            return dim
        return evaluate(evaluate(dim, bounded), {name: symbol(name) for name in bounded})


def _as_limit(condition: Condition) -> Symbol | None:
    lhs, is_equality, rhs = condition.lhs, condition.relation is Relation.EQUALS, condition.rhs
    if not is_equality and condition.relation is not Relation.AT_MOST:
        return None
    if (name := symbol_name(lhs)) is not None and isinstance(rhs, int):
        return Symbol(name, rhs if is_equality else 0, rhs)
    if (name := symbol_name(rhs)) is not None and isinstance(lhs, int):
        return Symbol(name, lhs, lhs if is_equality else MAX_DIM)
    return None
