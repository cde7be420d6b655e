from datetime import timedelta
from os import PathLike
from typing import Final, Protocol, Self, final, type_check_only

from spirula._call import Call

__all__ = ["VERSION", "Kernel", "Profile"]

VERSION: Final[str]

@final
class Profile:
    """A device to imitate: a built-in profile by its name, or a profile's file."""

    def __new__(cls, name_or_path: str | PathLike[str]) -> Self: ...
    @staticmethod
    def built_in() -> list[Profile]: ...
    @property
    def name(self) -> str: ...
    @property
    def subgroup_size(self) -> int: ...
    @property
    def source(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __getnewargs__(self) -> tuple[str]: ...

@type_check_only
class Outcome(Protocol):
    written: list[bool]
    warnings: list[str]
    findings: list[tuple[str, str]]
    unsupported: int
    report: str

@final
class Kernel:
    def __new__(
        cls,
        name: str,
        source: bytes | None,
        defines: list[tuple[str, str]],
        include_dirs: list[str | PathLike[str]],
        entry: str | None,
    ) -> Self: ...
    def constant_names(self) -> list[str]: ...
    def run(self, call: Call, engine: str, threads: int, timeout: timedelta | None) -> Outcome: ...
    def check(
        self, call: Call, max_steps: int | None, threads: int, timeout: timedelta | None
    ) -> Outcome: ...
