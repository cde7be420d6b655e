"""Sorts the arguments of a call into the few forms that the native module takes."""

import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from spirula._arrays import Array, view_of
from spirula._errors import UsageError
from spirula._native import Profile

PROFILE_VARIABLE = "SPIRULA_PROFILE"

Counts: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Buffers: TypeAlias = Mapping[Any, object]
Constants: TypeAlias = Mapping[Any, object]
ProfileLike: TypeAlias = Profile | str | os.PathLike[str]
Value: TypeAlias = "bool | int | float | Array | Local | list[Value] | None"


@dataclass(frozen=True)
class Local:
    """An argument of an OpenCL kernel that points to `size` bytes of local memory."""

    size: int

    def __post_init__(self) -> None:
        count("the size of local memory", self.size)


class Call:
    """One dispatch. The native module reads its attributes."""

    def __init__(
        self,
        groups: Counts,
        positional: Sequence[object],
        named: Mapping[str, object],
        buffers: Buffers | None,
        push: object,
        spec: Constants | None,
        profile: ProfileLike | None,
        subgroup_size: int | None,
        local_size: Counts | None,
    ) -> None:
        self.arrays: list[Array] = []
        # With the value, so that its identity stays its own.
        self._by_identity: dict[int, tuple[Array, object]] = {}
        self.groups = _three("groups", groups)
        self.positional = [self._value(at, value) for at, value in enumerate(positional, 1)]
        self.named = [(name, self._value(name, value)) for name, value in named.items()]
        self.buffers = [(_buffer(key), self._value(key, it)) for key, it in (buffers or {}).items()]
        self.push: list[tuple[str | None, Value]] = []
        if isinstance(push, Mapping):
            self.push = [(str(name), self._value(name, value)) for name, value in push.items()]
        elif push is not None:
            self.push = [(None, self._value("push", push))]
        self.spec = [(str(key), self._value(key, value)) for key, value in (spec or {}).items()]
        self.profile = _profile(profile or os.environ.get(PROFILE_VARIABLE))
        self.subgroup_size = None if subgroup_size is None else count("a size", subgroup_size)
        self.local_size = None if local_size is None else _three("local_size", local_size)
        for array, other in permutations(self.arrays, 2):
            array.beware_of(other)

    def _value(self, key: object, value: object) -> Value:
        if isinstance(value, np.generic) and not isinstance(value, np.void):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | Local):
            return value
        if isinstance(value, list | tuple):
            return [self._value(key, item) for item in value]
        # An array that is given twice is one array, even if it has to be copied.
        if id(value) not in self._by_identity:
            self.arrays.append(Array(len(self.arrays), _numbers(key, value)))
            self._by_identity[id(value)] = self.arrays[-1], value
        return self._by_identity[id(value)][0]


def _numbers(key: object, value: object) -> NDArray[Any]:
    try:
        array = view_of(value)
    except TypeError as error:
        kind = type(value).__name__
        raise UsageError(f"value `{key}` is a {kind}, not an array or a number") from error
    if array.dtype.hasobject:
        raise UsageError(f"value `{key}` is an array of Python objects, not of numbers")
    return array


def _profile(which: ProfileLike | None) -> Profile | None:
    if which == "all":
        raise UsageError("a call takes one profile: loop over spirula.Profile.built_in()")
    return which if isinstance(which, Profile) else Profile(which) if which else None


def _buffer(key: Any) -> str | tuple[int, int]:  # noqa: ANN401
    match key:
        case str():
            return key
        case (descriptor_set, binding):
            return count("a set", descriptor_set), count("a binding", binding)
        case _:
            return 0, count("a binding", key)


def _three(what: str, counts: Counts) -> list[int]:
    listed = list(counts) if isinstance(counts, Sequence) else np.ravel(counts)[:4].tolist()  # type: ignore[call-overload]
    if not 1 <= len(listed) <= 3:
        raise UsageError(f"`{what}` needs one to three counts")
    return [count(f"each count in `{what}`", it) for it in listed] + [1] * (3 - len(listed))


def count(what: str, value: object, bits: int = 32) -> int:
    if not isinstance(value, SupportsIndex) or not 0 <= operator.index(value) < 2**bits:
        raise UsageError(f"{what} must be an integer from 0 to 2**{bits} - 1, not {value!r}")
    return operator.index(value)
