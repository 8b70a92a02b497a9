"""Run by the tests in a network namespace, where the system's resolver asks our dnsmasq and every address is ours.

It crawls, and prints what the server on the site's address and the one on loopback were asked.
"""

import json
import os

from rorqual.lab import Reply
from rorqual.lab.server import Server
from tests.helpers import HOUSEKEEPING, NOT_FOUND, cli, links
from tests.support.name_server import dnsmasq

ADDRESS = "192.0.2.1"
HOME = links("/a", "http://gone.whales.test/", "http://shop.whales.test/") + "<img src=http://pictures.test/a.png>"
asked = []


def answer(request):
    if request.target in HOUSEKEEPING or "no-such-page" in request.target:
        return NOT_FOUND
    asked.append(request.headers["host"] + request.target)
    return Reply(HOME if request.target == "/" else "page")


with (
    dnsmasq(
        ["shop.whales.test"],
        {"www.whales.test": "whales.test", "pictures.test": "shop.whales.test"},
        elsewhere={"whales.test": ADDRESS},
        port=53,
    ),
    Server(answer, first_port=80, addresses=[ADDRESS]),
    Server(answer, first_port=80) as inner,
):
    del os.environ["RORQUAL_LOOPBACK_ONLY"]  # It forbids look-ups, and here the namespace holds the crawl in.
    cli("crawl", "www.whales.test", "whales.test", "--scope", "domain", "--delay", "0")
print(json.dumps({"outer": sorted(asked), "inner": [hit.target for hit in inner.log]}))
