"""The exceptions. The text of each is its whole report."""

from collections.abc import Sequence

from spirula._findings import Finding


class Error(Exception):
    """Why something could not be done, with its `file` and `line` where they are known."""

    def __init__(self, report: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(report)
        self.file = file
        self.line = line


class InvalidKernelError(Error):
    """The kernel breaks a rule of its language."""


class UnsupportedError(Error):
    """The kernel may be right, but needs a feature that spirula lacks, or is past a limit."""


class UsageError(Error, TypeError, ValueError):
    """The call does not suit the kernel: a name, a type, a value, or a missing buffer."""


class CheckError(Error, AssertionError):
    """A check failed. `findings` has all that it found, warnings too."""

    def __init__(self, report: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(report)
        self.findings = list(findings)


class UnsupportedOnDeviceError(CheckError):
    """The only fault is that the profile's device lacks something that the kernel needs."""


class SpirulaWarning(UserWarning):
    """A call that is allowed, but is probably a mistake."""
