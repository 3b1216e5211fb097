"""Keeping what has been worked out about an object that never changes, for as long as the object lives.

Nothing here takes a lock, so a fork cannot inherit one that is held, as it can from `functools.cached_property`.
Threads that race may each do the work.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any, Generic, Self, TypeVar, cast, overload

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
_NOTHING: dict[Hashable, Any] = {}


class cached(Generic[T]):
    """A property that is worked out when first read."""

    def __init__(self, method: Callable[[Any], T]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: object, kind: type) -> T: ...
    def __get__(self, owner: object, kind: type) -> Any:
        return self if owner is None else vars(owner).setdefault(self._method.__name__, self._method(owner))


class Memo(Generic[T]):
    """Values of one kind that objects hold: each, those for the latest `keep` keys."""

    def __init__(self, name: str, keep: int = 1) -> None:
        self._slot, self._keep = f".{name}", keep

    def find(self, owner: object, key: Hashable = ()) -> T | None:
        return vars(owner).get(self._slot, _NOTHING).get(key)  # type: ignore[no-any-return]

    def put(self, owner: object, value: T, key: Hashable = ()) -> T:
        # A new dict, since another thread may be reading the old one.
        vars(owner)[self._slot] = dict([*vars(owner).get(self._slot, _NOTHING).items(), (key, value)][-self._keep :])
        return value

    def get(self, owner: object, make: Callable[[], T], key: Hashable = ()) -> T:
        """Of threads that race, all get the value of the first to finish."""
        held: dict[Hashable, T] = vars(owner).get(self._slot, _NOTHING)
        if key in held:
            return held[key]
        made, held = make(), vars(owner).get(self._slot, _NOTHING)
        return held[key] if key in held else self.put(owner, made, key)


def memoized(keep: int = 1) -> Callable[[F], F]:
    """For `function(owner, *hashable)`: the owner holds the results of the latest `keep` different calls."""

    def decorate(function: F) -> F:
        memo = Memo[Any](f"{function.__module__}.{function.__qualname__}", keep)

        @functools.wraps(function)
        def recall(owner: object, *arguments: Any) -> Any:
            return memo.get(owner, lambda: function(owner, *arguments), arguments)

        return cast(F, recall)

    return decorate


def without_memos(owner: object) -> dict[str, Any]:
    """Its attributes, for a pickle or a copy: what is memoized may hold addresses in this process."""
    return {name: value for name, value in dict(vars(owner)).items() if name[0] != "."}
