"""What `discover` finds."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Site:
    """`change` is new, unchanged, moved, unreachable or gone, and `detail` says why for the last three."""

    url: str
    title: str | None
    status: int | None  # None if robots.txt disallows the front page.
    names: list[str]
    probes: list[str]  # The URLs that led to it.
    change: str = "new"
    detail: str | None = None
    failing_since: str | None = None


@dataclass(frozen=True)
class Discovery:
    """`stop_reason` is finished; or max-time or min-free, and then no sites are given until a later call ends."""

    directory: str
    stop_reason: str
    names: int
    remaining: int  # Probes.
    notes: list[str]
    is_first: bool = False
    sites: list[Site] = field(default_factory=list)
    gone: list[Site] = field(default_factory=list)
    missed: dict[str, list[str]] = field(default_factory=dict)  # The names without a site, by outcome or status.

    @property
    def new(self) -> list[Site]:
        return [site for site in self.sites if site.change == "new"]

    @property
    def seeds(self) -> list[str]:
        return [site.url for site in self.sites]
