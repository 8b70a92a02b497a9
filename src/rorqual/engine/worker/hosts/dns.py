"""Whether and how a host can be reached: its addresses, and the guard on them."""

from rorqual.engine.job import Job
from rorqual.engine.worker.hosts.host import Host
from rorqual.fetch.resolver import DnsAnswer, Resolver, known_answer
from rorqual.fetch.route import ACCEPT_PAGES, Route, proxy_for, route_to
from rorqual.model.http import without_port
from rorqual.model.records import Verdict
from rorqual.policy import retries
from rorqual.policy.addresses import loopback_only, may_connect, network_of, shared_address
from rorqual.policy.urls import name_of
from rorqual.store.catalog import Catalog

_ADDRESS_AGE = 600.0

MAY_PASS = "; this may pass"  # Ends the detail of a look-up that has not told whether the name exists.


class Dns:
    def __init__(self, job: Job, catalog: Catalog) -> None:
        self._job = job
        self._catalog = catalog
        self._resolver: Resolver[tuple[Host, bool]] = Resolver(job.concurrency)
        self._has_loopback_seed = any(job.settings.values_anywhere("local_port"))
        self._named_hosts = job.named_hosts

    @property
    def is_waiting(self) -> bool:
        return bool(self._resolver.pending)

    def route(self, host: Host, origin: str, now: float, accept: str = ACCEPT_PAGES) -> Route | None:
        """None while the name is being resolved, or if `host.closed` says why there is no way."""
        if host.dns.expires <= now and not host.dns.is_resolving and not host.closed:
            self._resolve(host, origin, now)
        if host.dns.addresses is None or host.closed:
            return None
        if (origin, accept) not in host.dns.routes:
            host.dns.routes[origin, accept] = route_to(origin, host.dns.addresses, self._job.settings, accept)
        return host.dns.routes[origin, accept]

    def resolved(self, now: float) -> list[Host]:
        """Take in the answers that have come, and return their hosts."""
        answers = self._resolver.answers()
        for (host, has_proxy), answer in answers:
            host.dns.is_resolving = False
            self._take(host, answer, has_proxy, now)
        return [host for (host, _), _ in answers]

    def _resolve(self, host: Host, origin: str, now: float) -> None:
        name = name_of(host.name)
        proxy = proxy_for(origin, host.settings)
        answer = known_answer(
            "127.0.0.1" if host.settings.local_port else name, host.settings.resolve, host.settings.dns_server
        )
        if answer is None and proxy.startswith(("socks5h:", "socks4a:")):
            answer = DnsAnswer()  # These are chosen so that no name is looked up here.
        if answer is None:
            host.dns.is_resolving = True
            self._resolver.start(name, (host, bool(proxy)), host.settings.dns_server)
        else:
            self._take(host, answer, bool(proxy), now)

    def _take(self, host: Host, answer: DnsAnswer, has_proxy: bool, now: float) -> None:
        if not answer.addresses and not has_proxy:
            self._fail(host, answer, now)
            return
        state = host.state
        # A local port says nothing of where the name leads, which a later call without it goes by.
        if answer.addresses and state.network is None and not host.settings.local_port:
            networks = set(map(network_of, answer.addresses))
            state.network = next(each for each in ("public", "private", "loopback") if each in networks)
        allowed = tuple(address for address in answer.addresses if self._may_connect(host, address))
        if answer.addresses and (not allowed or (has_proxy and allowed != answer.addresses)):
            host.closed = Verdict("private-address", next(each for each in answer.addresses if each not in allowed))
            return
        host.dns.addresses = allowed
        host.dns.expires = now + _ADDRESS_AGE
        host.dns.routes = {}
        host.failures = 0
        host.clock.is_loopback = bool(allowed) and all(network_of(address) == "loopback" for address in allowed)
        if state.address not in allowed:
            host.dns.wanted_address = shared_address(host.site, allowed)

    def _fail(self, host: Host, answer: DnsAnswer, now: float) -> None:
        if host.dns.addresses:
            host.dns.expires = now + 60  # The old addresses are better than none.
            return
        host.failures += 1
        if answer.is_passing and host.failures <= host.settings.retries:
            host.dns.expires = now + retries.back_off(host.failures)
        else:
            # A host that has answered before is probably not gone: we may be the ones who are offline.
            detail = f"{answer.error}{MAY_PASS}" if answer.is_passing else answer.error
            host.closed = Verdict("host-unreachable" if host.state.bytes else "dns-error", detail)

    def _may_connect(self, host: Host, address: str) -> bool:
        network = network_of(address)
        if network != "loopback" and loopback_only():
            return False
        if network == "public":
            return True
        if not host.settings.trust_seeds:
            return may_connect(
                host.name, address, host.settings, is_private_seed=False, has_loopback_seed=lambda: False
            )
        seeds = self._catalog.seeds
        # A seed whose name was public at first must not turn private later (DNS rebinding).
        is_private_seed = host.state.network != "public" and (
            host.name in self._named_hosts
            or seeds.is_given_host(host.name)
            or seeds.is_private_name(without_port(host.name))
        )
        return may_connect(
            host.name, address, host.settings, is_private_seed=is_private_seed, has_loopback_seed=self._on_loopback
        )

    def _on_loopback(self) -> bool:
        self._has_loopback_seed = self._has_loopback_seed or self._catalog.seeds.any_on_loopback()
        return self._has_loopback_seed
