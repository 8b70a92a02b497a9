"""Content negotiation."""

from collections.abc import Iterable, Sequence

from rorqual.lab.messages import Reply
from rorqual.lab.orca.rdf import Triple
from rorqual.lab.orca.syntaxes import SYNTAXES


def negotiate(accept: str, offers: Sequence[str]) -> str | None:
    """The offer that an Accept header likes best; of equals, the first."""
    qualities: dict[str, float] = {}
    for entry in (accept or "*/*").lower().replace(" ", "").split(","):
        name, *parameters = entry.split(";")
        try:
            qualities[name] = next((float(each[2:]) for each in parameters if each.startswith("q=")), 1.0)
        except ValueError:
            continue

    def quality(offer: str) -> float:
        ranges = (offer, offer.partition("/")[0] + "/*", "*/*")
        return next((qualities[each] for each in ranges if each in qualities), 0.0)

    best = max(offers, key=quality)
    return best if quality(best) > 0 else None


def negotiated_reply(triples: Iterable[Triple], accept: str, syntaxes: Sequence[str]) -> Reply:
    writers = dict(SYNTAXES[name] for name in syntaxes)
    if not (media_type := negotiate(accept, list(writers))):
        return Reply(f"Accept one of {', '.join(writers)}.", 406, content_type="text/plain")
    return Reply(writers[media_type](triples), headers={"Vary": "Accept"}, content_type=media_type)
