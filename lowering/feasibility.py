"""A model's conditions against the ranges of its dims, before anything is built."""

from collections.abc import Mapping, Sequence
from itertools import islice

from tenon.dialects.checks import Requirement
from tenon.dialects.dims import Symbol, names_in
from tenon.dialects.dims.conditions import Relation
from tenon.dialects.dims.expr import is_polynomial
from tenon.dialects.requirements import first_broken
from tenon.lowering.profiles import Span

MAX_SEARCH_STEPS = 4096


def check_ranges(requirements: Sequence[Requirement], spans: Mapping[str, Span]) -> None:
    """Refuses ranges that promise more than the model can do.

    Those hold no valid sizes, pass a limit on one dim, or vary a dim that the model fixes. Gaps
    in a range, sizes that are too small, and ties between dims are left to the check of each call.
    """
    for requirement in _decided_by(requirements, spans):
        condition = requirement.condition
        name, *others = _names(requirement)
        if not others and not _is_periodic(requirement):
            least, _, greatest = spans[name]
            for size in (greatest, least) if condition.relation is Relation.EQUALS else (greatest,):
                if first_broken([requirement], {name: size}):
                    raise requirement.error({name: size}, "the ranges reach")
    valid_spans(requirements, spans)


def valid_spans(requirements: Sequence[Requirement], spans: Mapping[str, Span]) -> dict[str, Span]:
    """The ranges without their invalid ends, and with usual sizes that meet every condition."""
    relevant = _decided_by(requirements, spans)
    if (usual := _nearest_valid(relevant, spans)) is None:
        asked = {name: span[1] for name, span in spans.items()}
        broken = first_broken(relevant, asked)
        assert broken is not None
        raise broken.error(asked, "no sizes in the ranges fit; the usual ones are")

    def first_valid(name: str, sizes: range) -> int:
        own = [requirement for requirement in relevant if _names(requirement) == [name]]
        valid = (n for n in islice(sizes, MAX_SEARCH_STEPS) if not first_broken(own, {name: n}))
        return next(valid, sizes.start)

    return {
        name: (
            first_valid(name, range(least, greatest + 1)),
            usual[name],
            first_valid(name, range(greatest, least - 1, -1)),
        )
        for name, (least, _, greatest) in spans.items()
    }


def _nearest_valid(
    requirements: Sequence[Requirement], spans: Mapping[str, Span]
) -> dict[str, int] | None:
    """Splits the ranges, first toward the usual sizes, and drops each part that is proved wrong."""
    boxes = [{name: (least, greatest) for name, (least, _, greatest) in spans.items()}]
    for _ in range(MAX_SEARCH_STEPS):
        if not boxes:
            break
        box = boxes.pop()
        point = {name: min(max(spans[name][1], low), high) for name, (low, high) in box.items()}
        if (broken := first_broken(requirements, point)) is None:
            return point
        bounded = {name: Symbol(name, *limits).as_dim() for name, limits in box.items()}
        if all(r.condition.at(bounded).decide() is not False for r in requirements):
            name = max(_names(broken), key=lambda name: box[name][1] - box[name][0])
            low, high = box[name]
            middle = (low + high) // 2
            halves = [(low, middle), (middle + 1, high)][:: -1 if point[name] <= middle else 1]
            boxes += ({**box, name: half} for half in halves)
    return None


def _names(requirement: Requirement) -> list[str]:
    return names_in(requirement.condition.lhs, requirement.condition.rhs)


def _decided_by(
    requirements: Sequence[Requirement], spans: Mapping[str, Span]
) -> list[Requirement]:
    return [r for r in requirements if _names(r) and spans.keys() >= set(_names(r))]


def _is_periodic(requirement: Requirement) -> bool:
    """Whether the condition can fail between two sizes for which it holds."""
    condition = requirement.condition
    difference = condition.lhs - condition.rhs
    return condition.relation is not Relation.AT_MOST and not is_polynomial(difference)
