"""What the entries of a reshape target mean.

A cursor walks the input's axes:

| entry | gives | axes passed |
| --- | --- | --- |
| a size | itself | 1 |
| 0 | the axis at the cursor, or 0 under `allowzero` | 1 |
| -1 | what is left of the volume | 1 |
| -2 | all remaining axes | all |
| -3 | the product of two axes | 2 |
| -4, a, b | one axis split into `a` and `b`, of which one may be -1 | 1 |
"""

from collections.abc import Sequence

from tenon.dialects.checks import Check
from tenon.dialects.dims import (
    Dim,
    Read,
    Shape,
    at_most,
    floor_div,
    if_equal,
    leaves,
    mod,
    names_in,
    symbol_name,
    unknown,
)
from tenon.dialects.dims.arithmetic import cancel, exact_quotient
from tenon.dialects.types import volume

COPY, INFER, COPY_REST, MERGE, SPLIT = 0, -1, -2, -3, -4


def resolve_target(
    check: Check, source: Shape, target: Sequence[Dim], allowzero: bool, reverse: bool = False
) -> Shape:
    """The result's dims. A symbolic entry is a size, never a code."""
    if reverse:
        return resolve_target(check, source[::-1], target[::-1], allowzero)[::-1]
    sizes: list[Dim] = []
    stated: list[Dim] = []  # The sizes that do not come from the input.
    unclaimed = dict(enumerate(source))
    inferred_axis = None
    cursor = 0

    def claim(count: int) -> list[Dim]:
        check.that(cursor + count <= len(source), "the target refers to an axis past the last")
        return [unclaimed.pop(cursor + offset) for offset in range(count)]

    entries = iter(target)
    for entry in entries:
        if entry == COPY and not allowzero:
            sizes += claim(1)
        elif entry == INFER:
            check.that(inferred_axis is None, "the target may hold only one -1")
            inferred_axis = len(sizes)
        elif entry == COPY_REST:
            sizes += claim(max(len(source) - cursor, 0))
            cursor = len(source) - 1
        elif entry == MERGE:
            sizes.append(volume(claim(2)))
            cursor += 1
        elif entry == SPLIT:
            parts = [part for _, part in zip(range(2), entries, strict=False)]
            is_valid = len(parts) == 2 and all(isinstance(p, int) and p >= INFER for p in parts)
            check.that(is_valid, "-4 must be followed by two sizes, of which one may be -1")
            sizes += resolve_target(check, tuple(claim(1)), parts, allowzero=True)
        else:
            check.at_most(0, entry, f"{entry} is neither a size nor one of the codes -1 to -4")
            sizes.append(entry)
            stated.append(entry)
        cursor += 1

    if inferred_axis is None:
        require_same_volume(check, source, tuple(sizes))
    else:
        sizes.insert(inferred_axis, _solve(check, volume(unclaimed.values()), volume(stated)))
    return tuple(sizes)


def resolve_run_time_target(check: Check, source: Shape, target: Shape, allowzero: bool) -> Shape:
    """`resolve_target` where a symbolic entry may turn out to be 0, or if read from data, -1."""
    if not allowzero:
        target = tuple(_copy_if_zero(entry, source[axis:]) for axis, entry in enumerate(target))
    if not any(map(_may_be_negative_data, target)):
        return resolve_target(check, source, target, allowzero)
    check.that(target.count(INFER) < 2, "the target may hold only one -1")
    sizes = tuple(unknown() if e == INFER or _may_be_negative_data(e) else e for e in target)
    if allowzero:
        return sizes
    check.that(COPY not in target[len(source) :], "the target refers to an axis past the last")
    return tuple(source[axis] if size == COPY else size for axis, size in enumerate(sizes))


def _copy_if_zero(entry: Dim, remaining: Shape) -> Dim:
    if isinstance(entry, int) or not remaining or _may_be_negative_data(entry):
        return entry
    return entry if entry == remaining[0] else if_equal(entry, 0, remaining[0], entry)


def _may_be_negative_data(entry: Dim) -> bool:
    reads_data = any(isinstance(leaf, Read) and leaf.kind == "element" for leaf in leaves(entry))
    return reads_data and not at_most(0, entry)


def _solve(check: Check, available: Dim, stated: Dim) -> Dim:
    check.that(stated != 0, "-1 beside a size of 0 has no single solution")
    if (quotient := exact_quotient(available, stated)) is not None:
        return quotient
    reason = f"-1 must divide {available} elements evenly into groups of {stated}"
    available, stated = cancel(available, stated)
    fix = f"pass sizes for which {available} is a multiple of {stated}"
    check.equal(mod(available, stated), 0, reason, fix)
    return floor_div(available, stated)


def require_same_volume(check: Check, source: Shape, target: Shape) -> None:
    before, after = volume(source), volume(target)
    if before == after:
        return
    reason = f"the target [{', '.join(map(str, target))}] must hold as many elements as the input"
    check.equal(before, after, reason, _fix_for(*cancel(before, after)))


def _fix_for(before: Dim, after: Dim) -> str:
    if (name := symbol_name(before)) is not None and isinstance(after, int):
        return (
            f"the target fixes {name} at {after}; export the model with a dynamic {name}, "
            f"or pass dims={{{name!r}: {after}}}"
        )
    if fixed := [name for name in names_in(before) if name not in names_in(after)]:
        return (
            f"the target fixes {' and '.join(fixed)}; export the model with a dynamic target, "
            "or pass dims=... that agree with it"
        )
    return ""
