"""The words in which a short page says that it is missing. The patterns are for lower case, without punctuation."""

import re

from rorqual.model.records import Content

_TITLE_BREAK = re.compile(r"\s[-\u2013\u2014»·]\s|[|:\[\]]")
_SENTENCE_BREAK = re.compile(r"[.!?\n\u3002]")
_THING = r"(?:page|file|article|product|post|topic|document|content|item|resource|url)"
_IS_MISSING = (
    r"(?:(?:(?:was|is|could|can) ?)?(?:not|n t|t) (?:be )?found|does ?(?:not|n t) exist(?: yet)?|no longer exists)"
)
_HEADING = re.compile(
    r"(?:error )?404(?: error)?|(?:(?:error|oops|whoops|sorry|404|the|this|that|requested) )*"
    rf"(?:{_THING} )?(?:{_IS_MISSING}"
    r"|no such page|seite nicht gefunden|page (?:introuvable|non trouvée)|página (?:no|não) encontrada"
    r"|pagina (?:non trovata|niet gevonden)|страница не найдена|ページが見つかりません|页面不存在)(?: (?:error|404))*"
)
# It must speak of what was asked for: a bare "File not found." may be a manual's entry for that message.
_ASKED_FOR = r"(?:(?:this|that|the requested) \w+|the \w+ (?:that )?you (?:\w+ ){{0,3}}(?:for|requested))"
_SENTENCE = re.compile(
    rf"(?:(?:we re |we are )?(?:sorry|oops|unfortunately) (?:but )?)?(?:{_ASKED_FOR} {_IS_MISSING}"
    rf"|we (?:could|can) ?(?:not|n t|t) (?:find|locate) (?:that|{_ASKED_FOR})|there is no such {_THING})"
    r"|(?:diese[rs]?|d\w\w (?:angeforderte|gesuchte)) \w+ (?:existiert|wurde) (?:leider )?nicht(?: gefunden)?"
    r"|(?:désolé )?ce(?:tte|t)? \w+ (?:n existe (?:pas|plus)|est introuvable)"
    r"|(?:lo sentimos )?est[ae] \w+ (?:no|não) existe|quest[ao] \w+ non esiste|(?:deze|dit) \w+ bestaat niet"
    r"|(?:извините |к сожалению )?(?:такого|такой) \w+ (?:нет|не существует)"
    r"|お探しの\w+見つかりません(?:でした)?|(?:抱歉 )?(?:该|您访问的)\w+不存在"
)
_SPEAKS_OF_AN_ERROR = re.compile(
    r"\b(?:pages?|url|link|address|server|request\w*|search\w*|home\w*|back|sorry|error|404|exists?|find|found|try)\b"
)
_FIRST_SENTENCES = 2


def says_missing(title: str, headline: str, content: Content) -> bool:
    body = "\n".join(line for line in content.text.split("\n") if line not in content.headings)
    sentences = [words for each in _SENTENCE_BREAK.split(body) if (words := _plain(each))]
    if any(map(_SENTENCE.fullmatch, sentences[:_FIRST_SENTENCES])):
        return True
    headings = set(filter(_HEADING.fullmatch, map(_plain, (headline, *_TITLE_BREAK.split(title)))))
    if headings == {"not found"}:  # It may be the name of a book or a song.
        return not sentences or any(map(_SPEAKS_OF_AN_ERROR.search, sentences))
    return bool(headings)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text[:200].lower()))
