"""Keeping what has been worked out about an object that never changes, for as long as the object lives.

Nothing here takes a lock, so a fork cannot inherit one that is held, as it can from `functools.cached_property`.
Threads that race may each do the work.
"""

import functools
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, cast, overload

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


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


def memoized(keep: int = 1) -> Callable[[F], F]:
    """For `function(owner, *hashable)`: the owner holds the results of the latest `keep` different calls."""

    def decorate(function: F) -> F:
        slot = f"{function.__module__}.{function.__qualname__}"

        @functools.wraps(function)
        def recall(owner: object, *arguments: Any) -> Any:
            results = vars(owner).get(slot, {})
            if arguments not in results:
                # A new dict, since another thread may be reading the old one.
                results = dict([*results.items(), (arguments, function(owner, *arguments))][-keep:])
                vars(owner)[slot] = results
            return results[arguments]

        return cast(F, recall)

    return decorate


def without_memos(owner: object) -> dict[str, Any]:
    """Its attributes, for a pickle or a copy: what is memoized may hold addresses in this process."""
    return {name: value for name, value in dict(vars(owner)).items() if "." not in name}
