"""A bounded cache for values that cost much to make, such as CUDA graphs."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

USES_TO_ENTER = 3
_USES_TO_DISPLACE = 16
_HALF_LIFE = 1024


class FrequentCache(Generic[T]):
    """Holds values for the keys that are asked for most often.

    Evicting the least recent would make a new value for every call once the keys outnumber the
    places. Here a key must be clearly more frequent than the one that it displaces.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.values: dict[Hashable, T] = {}
        self._uses: dict[Hashable, int] = {}
        self._lookups = 0

    def get(self, key: Hashable) -> T | None:
        self._lookups += 1
        if self._lookups % _HALF_LIFE == 0:
            self._uses = {known: uses // 2 for known, uses in self._uses.items() if uses > 1}
        self._uses[key] = self._uses.get(key, 0) + 1
        return self.values.get(key)

    def offer(self, key: Hashable, make: Callable[[], T]) -> T | None:
        """Makes and keeps a value, if the key has earned a place."""
        if (uses := self._uses.get(key, 0)) < USES_TO_ENTER:
            return None
        if len(self.values) >= self._capacity:
            rarest = min(self.values, key=lambda known: self._uses.get(known, 0))
            if uses < 2 * self._uses.get(rarest, 0) + _USES_TO_DISPLACE:
                return None
            del self.values[rarest]
        self.values[key] = make()
        return self.values[key]
