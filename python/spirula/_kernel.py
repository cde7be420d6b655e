"""Loads a kernel, and calls it."""

import os
import warnings
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Literal, TypeAlias

from spirula import _native
from spirula._call import Buffers, Call, Constants, Counts, ProfileLike, count
from spirula._errors import CheckError, SpirulaWarning, UnsupportedOnDeviceError, UsageError
from spirula._findings import Finding

if TYPE_CHECKING:
    from spirula._native import Outcome

PathLike: TypeAlias = str | os.PathLike[str]


def load(
    path: PathLike,
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] | PathLike = (),
    entry: str | None = None,
) -> "Kernel":
    """Reads a file of GLSL, of LLVM IR, or of SPIR-V as a binary, assembly or a listing.

    `defines` and `include_dirs` are the macros and the folders for GLSL. `entry` chooses among
    several entry points.
    """
    os.stat(path)  # For Python's own exception.
    return Kernel(os.fspath(path), None, defines, include_dirs, entry)


def loads(
    source: str | bytes,
    *,
    name: str | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] | PathLike = (),
    entry: str | None = None,
) -> "Kernel":
    """As `load`, for what such a file would hold. Reports call it `name`."""
    contents = source.encode() if isinstance(source, str) else bytes(source)
    name = name or ("kernel.spv" if 0 in contents[:8] else "kernel.comp")
    return Kernel(name, contents, defines, include_dirs, entry)


class Kernel:
    """A compute kernel, from `load` or `loads`. Any number of threads may call it at once."""

    def __init__(
        self,
        name: str,
        source: bytes | None,
        defines: Mapping[str, object] | None,
        include_dirs: Iterable[PathLike] | PathLike,
        entry: str | None,
    ) -> None:
        # To `#if`, `True` is an undefined name.
        macros = [
            (macro, str(int(body) if isinstance(body, bool) else "" if body is None else body))
            for macro, body in (defines or {}).items()
        ]
        folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
        self.name = name
        self._native = _native.Kernel(name, source, macros, list(folders), entry)

    def __repr__(self) -> str:
        return f"<spirula.Kernel {self.name}>"

    def run(
        self,
        /,
        groups: Counts,
        *positional: object,
        buffers: Buffers | None = None,
        push: object = None,
        spec: Constants | None = None,
        profile: ProfileLike | None = None,
        subgroup_size: int | None = None,
        local_size: Counts | None = None,
        engine: Literal["jit", "interp", "vulkan"] = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        **named: object,
    ) -> None:
        """Launches `groups` workgroups, and leaves the results in the arrays.

        Each keyword in `named` is the kernel's own name for a buffer, a constant or an argument.
        `positional` has the buffers in the order of their bindings and then the push constants,
        or an OpenCL kernel's arguments. `buffers`, `push` and `spec` take what has no name, or
        one that is taken here.
        """
        __tracebackhide__ = True
        call = Call(
            groups, positional, named, buffers, push, spec, profile, subgroup_size, local_size
        )
        self._warn_of_hidden(spec, subgroup_size=subgroup_size, threads=threads)
        _finish(call, self._native.run(call, engine, _threads(threads), _duration(timeout)))

    __call__ = run

    def check(
        self,
        /,
        groups: Counts,
        *positional: object,
        buffers: Buffers | None = None,
        push: object = None,
        spec: Constants | None = None,
        profile: ProfileLike | None = None,
        subgroup_size: int | None = None,
        local_size: Counts | None = None,
        raises: bool = True,
        deny_warnings: bool = False,
        max_steps: int | None = None,
        threads: int | None = None,
        timeout: float | None = None,
        **named: object,
    ) -> list[Finding]:
        """As `run`, but under the checks. Returns what they find.

        If that includes an error, or with `deny_warnings` a warning, this raises `CheckError`
        with the full report, unless `raises` is false.
        """
        __tracebackhide__ = True
        call = Call(
            groups, positional, named, buffers, push, spec, profile, subgroup_size, local_size
        )
        self._warn_of_hidden(
            spec, subgroup_size=subgroup_size, threads=threads, max_steps=max_steps
        )
        max_steps = None if max_steps is None else count("`max_steps`", max_steps, 64)
        outcome = self._native.check(call, max_steps, _threads(threads), _duration(timeout))
        _finish(call, outcome)
        findings = [Finding._read(text, report) for text, report in outcome.findings]
        fails = [deny_warnings or finding.severity == "error" for finding in findings]
        if raises and any(fails):
            is_wrong = any(fails[outcome.unsupported :])
            error = CheckError if is_wrong else UnsupportedOnDeviceError
            raise error(f"{self.name} fails its check\n\n{outcome.report.rstrip()}", findings)
        return findings

    def _warn_of_hidden(self, spec: Constants | None, **keywords: int | None) -> None:
        for name, value in keywords.items():
            if (
                value is not None
                and name in self._native.constant_names()
                and name not in (spec or {})
            ):
                message = f"`{name}=` is spirula's own: set the kernel's constant in `spec`"
                warnings.warn(message, SpirulaWarning, stacklevel=3)


def _duration(seconds: float | None) -> timedelta | None:
    if seconds is not None and not seconds >= 0:
        raise UsageError(f"`timeout` must be 0 or more seconds, not {seconds}")
    return None if seconds is None else timedelta(seconds=min(float(seconds), 1e9))


def _threads(threads: int | None) -> int:
    return count("`threads`", threads or 0)


def _finish(call: Call, outcome: "Outcome") -> None:
    for array, is_written in zip(call.arrays, outcome.written, strict=True):
        if is_written:
            array.take_results()
    for message in outcome.warnings:
        warnings.warn(message, SpirulaWarning, stacklevel=3)
