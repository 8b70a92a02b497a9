"""The cookie jars of the sites whose hosts a worker owns."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rorqual.engine.job import Job
from rorqual.engine.worker.hosts.host import Host
from rorqual.fetch.cookies import Jar
from rorqual.store.catalog import Catalog

if TYPE_CHECKING:
    from rorqual.engine.logins.session import Session


class SiteCookies:
    def __init__(self, job: Job, catalog: Catalog, session: "Session | None") -> None:
        """A logged-in crawl has a `session`, whose jars keep their cookies out of the catalog."""
        self._given = job.cookies
        self._catalog = catalog
        self._session = session
        self._jars: dict[str, Jar] = {}

    def jar(self, host: Host) -> Jar:
        if host.site not in self._jars:
            given = self._given.get(host.settings.cookies or "", {}).get(host.site, ())
            self._jars[host.site] = self._session.jar(host.site, given) if self._session else Jar(given)
            self.refresh(host)
        return self._jars[host.site]

    def refresh(self, host: Host) -> None:
        """Another worker may own another host of the same site, and have got cookies there."""
        if host.site in self._jars and not self._session:
            self._jars[host.site].load(self._catalog.cookies.of_site(host.site))

    def save(self, hosts: Iterable[Host]) -> None:
        """Inside a transaction. All workers write in one order, or two could wait for each other's rows."""
        for site in sorted({host.site for host in hosts}):
            jar = self._jars.get(site)
            if jar and jar.changes:
                self._catalog.cookies.save(site, jar.changes)
                jar.changes = {}

    def move_to(self, session: "Session") -> None:
        """A callback is about to log in, and its form may need the cookies that it came with."""
        session.file.adopt(self._catalog.cookies.all(), None)
        for site, jar in self._jars.items():
            session.file.save(site, jar.changes)
        self._session = session
        self._jars = {}

    def forget(self, site: str) -> None:
        self._jars.pop(site, None)
