"""The geometry of a window that slides over the spatial axes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from tenon.dialects.base import TensorOp
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim, Shape, at_most, floor_div
from tenon.dialects.properties import ints_prop

ONE_POSITION_EACH = "the data must have one position for each window of the result"
WINDOW_MUST_FIT = "the window must fit into the padded input"


class Slide(NamedTuple):
    """Along one axis, tap `k` of window `i` reads position `i*stride + k*dilation - before`."""

    taps: Dim
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> Dim:
        return (self.taps - 1) * self.dilation + 1

    def windows(self, size: Dim) -> Dim:
        """The number of windows on an axis of this size."""
        return floor_div(size + self.before + self.after - self.span, self.stride) + 1

    def extent(self, count: Dim) -> Dim:
        """The size of the shortest axis that has this many windows."""
        return (count - 1) * self.stride + self.span - self.before - self.after

    def unpadded(self) -> Slide:
        return self._replace(before=0, after=0)

    def transposed(self) -> Slide:
        """Over the windows that hold each position, for a stride of 1 and a fixed kernel."""
        reach = self.span - 1
        assert isinstance(reach, int)
        return self._replace(before=max(reach - self.before, 0), after=max(reach - self.after, 0))


class Window(tuple[Slide, ...]):
    """A `Slide` for each spatial axis."""

    __slots__ = ()

    @property
    def kernel(self) -> Shape:
        return tuple(slide.taps for slide in self)

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(slide.stride for slide in self)

    @property
    def dilations(self) -> tuple[int, ...]:
        return tuple(slide.dilation for slide in self)

    @property
    def pads(self) -> tuple[int, ...]:
        return (*(slide.before for slide in self), *(slide.after for slide in self))

    def counts(self, sizes: Iterable[Dim]) -> Shape:
        return tuple(slide.windows(size) for slide, size in zip(self, sizes, strict=True))

    def extents(self, counts: Iterable[Dim]) -> Shape:
        return tuple(slide.extent(count) for slide, count in zip(self, counts, strict=True))

    def unpadded(self) -> Window:
        return Window(slide.unpadded() for slide in self)

    def transposed(self) -> Window:
        return Window(slide.transposed() for slide in self)

    def along(self, axis: int) -> Window:
        """Slides along one spatial axis, and leaves the others as they are."""
        return Window(slide if i == axis else Slide(1) for i, slide in enumerate(self))

    def slack(self, counts: Shape, sizes: Shape) -> Shape:
        """How much of each padded axis is left after its last window."""
        return tuple(size - end for size, end in zip(sizes, self.extents(counts), strict=True))

    def covers(self, sizes: Shape) -> bool:
        """Whether there is just one window, which holds the whole data."""
        return self.kernel == sizes and not any(self.pads)

    def has_narrow_pads(self) -> bool:
        """Whether each pad is narrower than the kernel, as pooling kernels ask."""
        return all(at_most(max(slide.before, slide.after) + 1, slide.taps) for slide in self)

    def properties(self) -> dict[str, Any]:
        """Those of a `SlidingOp`, without the ones that are at their defaults."""
        stated = {"strides": (self.strides, 1), "dilations": (self.dilations, 1)}
        stated["pads"] = (self.pads, 0)
        return {name: values for name, (values, usual) in stated.items() if set(values) != {usual}}


class SlidingOp(TensorOp):
    """`pads` lists the widths before each axis, then those after. Empty lists change nothing."""

    strides = ints_prop(())
    dilations = ints_prop(())
    pads = ints_prop(())

    def window(self, kernel: Shape) -> Window:
        rank = len(kernel)
        ones, pads = (1,) * rank, self.pads or (0,) * (2 * rank)
        columns = (kernel, self.strides or ones, self.dilations or ones, pads[:rank], pads[rank:])
        return Window(map(Slide, *columns))

    def checked_window(self, check: Check, kernel: Shape) -> Window:
        rank = len(kernel)
        check.that(rank > 0, "needs a batch axis, a channel axis and at least one spatial axis")
        for name, values, length, least in (
            ("strides", self.strides, rank, 1),
            ("dilations", self.dilations, rank, 1),
            ("pads", self.pads, 2 * rank, 0),
        ):
            fits = not values or (len(values) == length and min(values) >= least)
            check.that(fits, f"{name} must be {length} numbers of at least {least}")
        for taps in kernel:
            check.at_most(1, taps, "the kernel cannot be empty")
        return self.window(kernel)

    def window_counts(self, check: Check, kernel: Shape, sizes: Shape) -> Shape:
        window = self.checked_window(check, kernel)
        check.that(len(sizes) == len(kernel), "the kernel needs one size for each spatial axis")
        for slide, size in zip(window, sizes, strict=True):
            check.at_most(slide.extent(1), size, WINDOW_MUST_FIT)
        return window.counts(sizes)

    def require_counts(self, check: Check, kernel: Shape, sizes: Shape, counts: Shape) -> None:
        """For an op that undoes the sliding, and so is told the `sizes` to go back to."""
        expected = self.window_counts(check, kernel, sizes)
        check.that(len(counts) == len(expected), ONE_POSITION_EACH)
        for count, wanted in zip(counts, expected, strict=True):
            check.equal(count, wanted, ONE_POSITION_EACH)
