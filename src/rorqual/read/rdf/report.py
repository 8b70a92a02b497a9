"""How the reading of one document went."""

from dataclasses import dataclass, field


@dataclass
class Report:
    """`truncated` means that an unknown part of the document was not read, and `first_error` then says why.

    `damaged` means that the cause lies in the archive, and not in what the server sent.
    """

    url: str
    formats: list[str] = field(default_factory=list)
    triples: int = 0
    errors: int = 0
    first_error: str | None = None
    truncated: bool = False
    missing_contexts: list[str] = field(default_factory=list)
    damaged: bool = False

    def found(self, format: str) -> None:
        if format not in self.formats:
            self.formats.append(format)

    def error(self, problem: object) -> None:
        self.errors += 1
        self.first_error = self.first_error or str(getattr(problem, "msg", problem))[:300]

    def cut_short(self, problem: object) -> None:
        if not self.truncated:
            self.first_error = None  # A lost part matters more than a bad line before it.
        self.error(problem)
        self.truncated = True

    def made_up_for(self) -> None:
        """Another document holds what this one lacks."""
        self.errors = 0
        self.first_error = None
        self.truncated = False
