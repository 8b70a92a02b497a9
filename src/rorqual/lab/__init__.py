"""A synthetic web with known content, and its scoring. It imports nothing that it judges."""

from rorqual.lab.log import Conduct, Hit, conduct_of
from rorqual.lab.messages import Reply, Request
from rorqual.lab.server import Server
from rorqual.lab.web import Lab, Spec

__all__ = ["Conduct", "Hit", "Lab", "Reply", "Request", "Server", "Spec", "conduct_of"]
