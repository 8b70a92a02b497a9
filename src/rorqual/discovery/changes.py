"""The sites of the last time, and what has become of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from rorqual.discovery.probes import Probe
from rorqual.discovery.records import Site
from rorqual.model.errors import StorageError
from rorqual.model.units import format_moment, parse_moment
from rorqual.store.output.drafts import draft_of


def load(path: Path) -> list[Site] | None:
    try:
        with path.open(encoding="utf-8") as lines:
            return [Site(**json.loads(line)) for line in lines if line.strip()]
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise StorageError(f"{path} is damaged; delete it, and every site will count as new.") from None


def save(path: Path, sites: Sequence[Site]) -> None:
    with draft_of(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(asdict(site)) + "\n" for site in sites)


def compare(
    before: Sequence[Site], found: Sequence[Site], answers: Mapping[str, Probe], now: float, gone_after: float
) -> tuple[list[Site], list[Site]]:
    """The sites that there are, with those whose failure may pass; and the sites that are gone."""
    sites = {site.url: site for site in found}
    known = {site.url for site in before}
    by_probe = {probe: site.url for site in found for probe in site.probes}
    by_name = {name: site.url for site in found for name in site.names}
    gone = []
    for old in before:
        if old.url in sites:
            sites[old.url] = replace(sites[old.url], change="unchanged")
            continue
        successors = [url for url in (*map(by_probe.get, old.probes), *map(by_name.get, old.names)) if url]
        own = [answers[probe] for probe in old.probes if probe in answers and probe not in by_probe]
        failure = next((answer for answer in own if answer.page and not answer.is_absent), None)
        since = old.failing_since or format_moment(int(now))
        if successor := next((url for url in successors if url not in known), None):
            known.add(successor)
            sites[successor] = replace(sites[successor], change="moved", detail=f"was {old.url}")
        elif failure and now - parse_moment(since) < gone_after:
            sites[old.url] = replace(old, change="unreachable", detail=failure.fate, failing_since=since)
        else:
            reason = (failure or own[0]).fate if own else "no longer listed"
            gone.append(
                replace(old, change="gone", detail=f"now the same as {successors[0]}" if successors else reason)
            )
    return list(sites.values()), gone
