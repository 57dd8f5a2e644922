"""What is known of the named dims: the least and the greatest value of each."""

from tenon.dialects.dims.conditions import Condition, Relation
from tenon.dialects.dims.expr import MAX_DIM, Dim, Symbol, is_polynomial, symbol, symbol_name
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

    def _bounded(self, *dims: Dim, margin: int = 0) -> dict[str, Dim]:
        """A name of one size becomes that number, unless a `margin` leaves it more."""
        spans = ((name, *self._spans[name]) for name in names_in(*dims) if name in self._spans)
        return {
            name: Symbol(name, low, max(high, low + margin)).as_dim() for name, low, high in spans
        }

    def decide(self, condition: Condition) -> bool | None:
        """Whether it holds throughout the ranges, or None if that depends on the sizes."""
        return condition.at(self._bounded(condition.lhs, condition.rhs)).decide()

    def simplify(self, dim: Dim) -> Dim:
        """A dim that equals `dim` while each name stays in its range.

        Names stay where they can, so that the dim still matches those in the inputs' types.
        """
        for margin in (1, 0):
            if is_polynomial(dim) or not (bounded := self._bounded(dim, margin=margin)):
                break
            dim = evaluate(evaluate(dim, bounded), {name: symbol(name) for name in bounded})
        return dim


def _as_limit(condition: Condition) -> Symbol | None:
    lhs, is_equality, rhs = condition.lhs, condition.relation is Relation.EQUALS, condition.rhs
    if not is_equality and condition.relation is not Relation.AT_MOST:
        return None
    if (name := symbol_name(lhs)) is not None and isinstance(rhs, int):
        return Symbol(name, rhs if is_equality else 0, rhs)
    if (name := symbol_name(rhs)) is not None and isinstance(lhs, int):
        return Symbol(name, lhs, lhs if is_equality else MAX_DIM)
    return None
