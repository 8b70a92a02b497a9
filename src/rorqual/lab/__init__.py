"""Synthetic webs whose content is known, their server, and the scoring of a crawl from that server's log.

It imports no other package of Rorqual, so that a bug in the crawler cannot hide by being in its judge too.
"""

from rorqual.lab.log import Conduct, Hit, conduct_of
from rorqual.lab.messages import Reply, Request
from rorqual.lab.server import Server
from rorqual.lab.web import Lab, Spec

__all__ = ["Conduct", "Hit", "Lab", "Reply", "Request", "Server", "Spec", "conduct_of"]
