"""Sorts the arguments of a call into the few forms that the native module takes."""

import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from spirula._arrays import Array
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
        _count("the size of local memory", self.size)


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
        self._by_identity: dict[int, Array] = {}
        self.groups = _three("groups", groups)
        self.positional = [self._value(value) for value in positional]
        self.named = [(name, self._value(value)) for name, value in named.items()]
        self.buffers = [(_buffer(key), self._value(it)) for key, it in (buffers or {}).items()]
        self.push: list[tuple[str | None, Value]] = []
        if isinstance(push, Mapping):
            self.push = [(str(name), self._value(value)) for name, value in push.items()]
        elif push is not None:
            self.push = [(None, self._value(push))]
        self.spec = [(str(key), self._value(value)) for key, value in (spec or {}).items()]
        profile = profile or os.environ.get(PROFILE_VARIABLE) or None
        self.profile = Profile(profile) if isinstance(profile, str | os.PathLike) else profile
        self.subgroup_size = None if subgroup_size is None else _count("a size", subgroup_size)
        self.local_size = None if local_size is None else _three("local_size", local_size)

    def _value(self, value: object) -> Value:
        if isinstance(value, np.generic) and not isinstance(value, np.void):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | Local):
            return value
        if isinstance(value, list | tuple):
            return [self._value(item) for item in value]
        return self._array(value)

    def _array(self, value: Any) -> Array:  # noqa: ANN401
        # An array that is given twice is one array, even if it has to be copied.
        if id(value) not in self._by_identity:
            try:
                array = np.asarray(value if hasattr(value, "__array__") else memoryview(value))
            except TypeError as error:
                name = type(value).__name__
                raise UsageError(f"a kernel takes arrays and numbers, and no {name}") from error
            self.arrays.append(Array(len(self.arrays), array))
            self._by_identity[id(value)] = self.arrays[-1]
        return self._by_identity[id(value)]


def _buffer(key: Any) -> str | tuple[int, int]:  # noqa: ANN401
    match key:
        case str():
            return key
        case (descriptor_set, binding):
            return _count("a set", descriptor_set), _count("a binding", binding)
        case _:
            return 0, _count("a binding", key)


def _three(what: str, counts: Counts) -> list[int]:
    listed = list(counts) if isinstance(counts, Sequence) else np.ravel(counts)[:4].tolist()  # type: ignore[call-overload]
    if not 1 <= len(listed) <= 3:
        raise UsageError(f"`{what}` needs one to three counts")
    return [_count(f"each count in `{what}`", it) for it in listed] + [1] * (3 - len(listed))


def _count(what: str, count: SupportsIndex) -> int:
    if not isinstance(count, SupportsIndex) or not 0 <= operator.index(count) < 2**32:
        raise UsageError(f"{what} must be an integer from 0 to 2**32 - 1, not {count!r}")
    return operator.index(count)
