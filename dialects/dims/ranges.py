"""What is known of the named dims: the least and the greatest value of each."""

from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dims.expr import MAX_DIM, Dim, Symbol, symbol, symbol_name
from tenon.dialects.dims.substitution import evaluate, names_in


class Ranges:
    def __init__(self) -> None:
        self._spans: dict[str, tuple[int, int]] = {}

    def learn(self, condition: Condition) -> None:
        """Narrows the range of a name that `condition` compares with a number, if it does."""
        lhs, relation, rhs = condition.lhs, condition.relation, condition.rhs
        if relation not in (Relation.AT_MOST, Relation.EQUALS):
            return
        if (name := symbol_name(lhs)) is not None and isinstance(rhs, int):
            least, greatest = rhs if relation is Relation.EQUALS else 0, rhs
        elif (name := symbol_name(rhs)) is not None and isinstance(lhs, int):
            least, greatest = lhs, lhs if relation is Relation.EQUALS else MAX_DIM
        else:
            return
        low, high = self._spans.get(name, (0, MAX_DIM))
        self._spans[name] = max(low, least), min(high, greatest)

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
