"""Rorqual and wget on real applications: what they fetch, what they waste, and what they do to the site when logged in.

python -m benchmarks.applications [NAME ...] [--only rorqual]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

from warcio.archiveiterator import ArchiveIterator

from benchmarks.sites import SECRET, URL, Application, not_fetched, what_is_missing

TITLES = {
    "mediawiki": "MediaWiki",
    "wordpress": "WordPress",
    "dokuwiki": "DokuWiki",
    "redmine": "Redmine",
    "fossil": "Fossil",
    "shaarli": "Shaarli",
    "cgit": "cgit",
    "gitweb": "gitweb",
}
ALL_NOFOLLOW = {"cgit", "gitweb"}  # With default flags, both crawlers stop at the first page.
MAX_HTML_REQUESTS = 1000


def rorqual(site, folder, cookies):
    command = [sys.executable, "-m", "rorqual", "crawl", URL, "-d", folder]
    if site.name in ALL_NOFOLLOW:
        command += ["--ignore-nofollow"]
    if cookies:
        command += ["--cookies", cookies]
    return command


def wget(site, folder, cookies):
    folder.mkdir()
    command = ["wget", "--mirror", "--page-requisites", URL, "-P", folder, "--warc-file", folder / "archive"]
    command += ["--no-warc-compression", "--warc-tempdir", folder]
    if site.name in ALL_NOFOLLOW:
        command += ["-e", "robots=off"]
    if cookies:
        plain = folder / "cookies.txt"
        plain.write_text(cookies.read_text().replace("#HttpOnly_", ""))  # wget takes such lines for comments.
        command += ["--load-cookies", plain]
    return command


CRAWLERS = {"rorqual": rorqual, "wget": wget}


def html_count(requests):
    return sum(request.is_html for request in requests)


def ends_by_itself(site, command):
    """Run a crawler, and stop it at the bound."""
    site.forget_requests()
    with site.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as crawler:
        while crawler.poll() is None:
            if html_count(site.requests()) >= MAX_HTML_REQUESTS:
                crawler.terminate()
                return False
            time.sleep(0.5)
    return True


def private_pages_in(folder):
    """The URLs that the WARC files hold with the members' text. A status would not do: a login form answers 200."""
    urls = set()
    for path in [*folder.rglob("*.warc"), *folder.rglob("*.warc.gz")]:
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                if record.rec_type != "response":
                    continue
                if SECRET.encode() in record.content_stream().read().replace(b"&nbsp;", b" "):
                    urls.add(unquote(record.rec_headers["WARC-Target-URI"]))
    return urls


def private_pages_missed(site, folder):
    got = private_pages_in(folder)
    return [url for url in site.private if unquote(url) not in got]


def changed_by_recrawl(site, folder):
    """Visit every page again, and give those that `diff` calls changed."""
    site.rorqual("recrawl", "--all", "-d", folder)
    lines = site.rorqual("diff", "--only", "changed", "--json", "-d", folder).splitlines()
    return [json.loads(line)["url"] for line in lines]


def pages_held(site, folder):
    return len(site.rorqual("export", "pages", "--role", "page", "--no-marks", "-d", folder).splitlines())


def anonymous(name, crawler, folder):
    with Application(name) as site:
        has_ended = ends_by_itself(site, CRAWLERS[crawler](site, folder, None))
        requests = site.requests()
        noise = ""
        if crawler == "rorqual" and has_ended:
            pages = pages_held(site, folder)
            noise = f"{len(changed_by_recrawl(site, folder))} of {pages:,}"
    fetched = len(site.pages) - len(not_fetched(site.pages, requests))
    html = f"{html_count(requests):,}" if has_ended else f"stopped at {MAX_HTML_REQUESTS:,}"
    return [len(site.pages), fetched, html, f"{len(requests):,}", noise]


def logged_in(name, crawler, folder):
    with Application(name) as site:
        *before, _ = site.state()
        has_ended = ends_by_itself(site, CRAWLERS[crawler](site, folder, site.cookies))
        requests = site.requests()
        *after, login = site.state()
    got = len(site.private) - len(private_pages_missed(site, folder))
    html = f"{html_count(requests):,}" if has_ended else f"stopped at {MAX_HTML_REQUESTS:,}"
    effects = ["changed"] if before != after else []
    if login != "logged in":
        effects.append(login)
    return [f"{got} of {len(site.private)}", html, ", ".join(effects) or "unchanged"]


TABLES = {
    anonymous: ["real pages", "of them fetched", "HTML requests", "all requests", "changed, with no edit"],
    logged_in: ["private pages got", "HTML requests", "the site afterwards"],
}


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(TITLES)} (default: all)")
    parser.add_argument("--only", choices=CRAWLERS, help="run this crawler alone")
    arguments = parser.parse_args()
    names = arguments.names or list(TITLES)
    for name in names:
        if name not in TITLES:
            parser.error(f"there is no application {name}")
        if reason := what_is_missing(name):
            sys.exit(f"{TITLES[name]} {reason}")
    for trial, columns in TABLES.items():
        print_row("application", "crawler", *columns)
        print("|---" * (len(columns) + 2) + "|")
        for name in names:
            for crawler in [arguments.only] if arguments.only else CRAWLERS:
                with tempfile.TemporaryDirectory() as folder:
                    print_row(TITLES[name], crawler, *trial(name, crawler, Path(folder, "crawl")))
        print()


if __name__ == "__main__":
    main()
