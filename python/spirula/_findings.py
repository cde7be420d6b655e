"""What the checks find."""

import json
from dataclasses import dataclass, field
from typing import Literal, Self


@dataclass(frozen=True)
class Place:
    """Another place that has a part in a finding, such as the earlier access of a race."""

    message: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Finding:
    """One fault at one place, with the details of its first occurrence. `str` gives its report."""

    kind: str
    severity: Literal["error", "warning"]
    message: str
    file: str | None
    line: int | None
    column: int | None = field(repr=False)
    count: int = field(repr=False)
    workgroup: tuple[int, ...] | None = field(repr=False)
    invocation: tuple[int, ...] | None = field(repr=False)
    variable: str | None = field(repr=False)
    index: int | None = field(repr=False)
    related: tuple[Place, ...] = field(repr=False)
    remedy: str = field(repr=False)
    report: str = field(repr=False)

    @classmethod
    def _read(cls, text: str, report: str) -> Self:
        facts = json.loads(text)
        plain = ["kind", "severity", "message", "file", "line", "column"]
        plain += ["count", "variable", "index", "remedy"]
        return cls(
            **{key: facts[key] for key in plain},
            workgroup=facts["workgroup"] and tuple(facts["workgroup"]),
            invocation=facts["invocation"] and tuple(facts["invocation"]),
            related=tuple(Place(it["message"], it["file"], it["line"]) for it in facts["related"]),
            report=report,
        )

    def __str__(self) -> str:
        return self.report
