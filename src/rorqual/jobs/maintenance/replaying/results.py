"""What `verify --replay` found. The docs' reference gives the meaning of each field."""

from dataclasses import dataclass, field


@dataclass
class MissingRequest:
    url: str
    method: str
    outcome: str
    detail: str | None
    fetchable: bool


@dataclass
class ReplayedPage:
    url: str
    error: str | None = None
    missing: list[MissingRequest] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    more_lines: int = 0

    @property
    def has_findings(self) -> bool:
        return bool(self.error or self.missing or self.lost or self.added)


@dataclass
class ReplayCheck:
    pages: int = 0
    findings: list[ReplayedPage] = field(default_factory=list)
    to_fetch: int = 0
