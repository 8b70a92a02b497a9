"""The keyword arguments of `crawl`, for type checkers and editors. A test holds them equal to the flags."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Literal, TypedDict

from rorqual.model.records import Entry
from rorqual.policy.order import Order

Duration = float | str | timedelta | None
Size = int | str | None
Words = str | Iterable[str] | None
Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]] | None
File = str | os.PathLike[str] | None


class Options(TypedDict, total=False):
    """None stands for the default. A setting that is left out keeps its saved value."""

    scope: Literal["page", "prefix", "host", "domain", "any"] | None
    suffix: Words
    include: Patterns
    exclude: Patterns
    delegate: Patterns
    allow: Patterns
    depth: int | None
    assets: bool | None
    sitemaps: bool | None
    order: str | Callable[[Entry], float] | Order | None
    accept: Words
    reject: Words
    language: Words
    drop_params: Words
    avoid_traps: bool | None
    soft_404s: bool | None
    forms: bool | None
    max_submissions: int | None
    outside_links: bool | None
    retry_failed: bool

    topic: str | None
    like: Words
    tunnel: int | None
    min_relevance: float | None

    fetcher: Words
    reader: Words
    scope_rule: Words
    without_code: bool

    data: bool | None
    follow_predicates: bool | None
    follow_classes: bool | None
    only_predicates: Patterns
    max_dump_size: Size

    render: Literal["never", "auto", "always"] | None
    chromium: File
    chromium_sandbox: bool | None
    screenshots: bool | None
    render_timeout: Duration
    max_scrolls: int | None
    max_presses: int | None
    tabs: int | None

    revisit_after: Duration
    policy: Literal["uniform", "proportional", "freshness", "age", "profit"] | None

    max_pages: int | None
    max_bytes: Size
    max_time: Duration
    goal: int | None

    max_host_pages: int | None
    max_host_bytes: Size
    max_site_pages: int | None
    max_site_hosts: int | None
    max_hosts: int | None
    max_dynamic_depth: int | None
    max_response_size: Size
    max_decoded_size: Size
    max_url_length: int | None
    max_links: int | None
    max_redirects: int | None
    max_read_time: Duration
    timeout: Duration
    stall_timeout: Duration
    retries: int | None
    min_free: Size

    delay: Duration
    host_connections: int | None
    ip_connections: int | None
    concurrency: int | None
    workers: int | None
    bandwidth: Size

    user_agent: str | None
    contact: str | None
    ignore_robots: bool | None
    ignore_nofollow: bool | None
    allow_private: bool | None
    allow_private_host: Words
    trust_seeds: bool | None

    auth: str | None
    login: str | None
    login_field: Words | dict[str, str]
    header: Words | dict[str, str]
    credential_hosts: Words
    cookies: File
    proxy: str | None
    ca_file: File
    insecure: bool | None
    resolve: Words
    local_port: int | None
    dns_server: str | None

    warc_size: Size
    dedupe: bool | None
    index: bool | None

    catalog: str | None
    archive: File
    lease: Duration
    ray: str | None

    sites: Mapping[str, Mapping[str, object]]
