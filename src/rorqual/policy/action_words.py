"""The words by which a link says that it acts.

The patterns are matched against lower-case words with a space between them. They stay strings, which `re` compiles at
their first use: together they would slow every start.
"""

import re

LOGOUT = r"(?:log|sign) ?(?:out|off)|abmelden|ausloggen|deconnexion"
ENDS_SESSION = (
    rf"(?:(?:my|user|account|member|session|do|wp) ?)?(?:{LOGOUT})|(?:end|kill|destroy) ?session|session ?destroy"
)
DESTROYS = r"del(?:ete)?|destroy|remove"
ADD_TO_CART = r"add ?(?:item|product)? ?to ?(?:cart|basket|bag|wishlist|compare)"
VERBS = rf"{LOGOUT}|{DESTROYS}|{ADD_TO_CART}|edit|(?:up|down|un)?vote|unsub(?:scribe)?|un(?:watch|follow|like|publish)"
# These need a login to do harm, and many a page is named by one.
WEAK_VERBS = (
    r"add|(?:un)?approve|(?:un)?ban|cancel|clear|close|create|(?:de)?activate|disable|dismiss|duplicate|enable|follow"
    r"|like|(?:un)?lock|opt ?out|(?:un)?protect|publish|purge|rate|reject|rename|reopen|reset|restore|revert|revoke"
    r"|rollback|submit|subscribe|suspend|toggle|(?:un)?trash|unblock|undelete|undo"
)
# Before an id these are nouns, as in /watch/123 and /block/456.
NOUNS_TOO = r"block|copy|fav(?:ou?rite)?|flag|move|save|spam|update|upload|watch"
MARKS = r"mark ?(?:all ?)?(?:as ?)?(?:read|unread|seen|patrolled)"
ANY_VERB = rf"{VERBS}|{WEAK_VERBS}|{NOUNS_TOO}|{MARKS}|mark|buy ?now|rm"
THINGS = (
    r"account|article|attachment|comment|doc|document|entry|event|file|image|issue|item|message|msg|order|page|photo"
    r"|post|product|profile|record|reply|row|task|thread|ticket|topic|user|wiki|all|me|this"
)
JOINED = rf"\b(?:({ANY_VERB})((?:{THINGS})s?)|({THINGS})({DESTROYS}|edit))\b"

CARTS = r"(?:shopping ?)?(?:cart|basket|bag)|wishlist"
CART_VERBS = r"add|change|clear|empty|update"
UPKEEP = rf"(?:clear|flush|purge|reset|toggle) \w+|{MARKS}"

# A switch is kept in the session, and so changes every page that is fetched after it.
SWITCH = (
    r"(?:set|switch|toggle|change|use) ?(?:lang(?:uage)?|locale|currency|skin|theme|style|layout|view|(?:dark )?mode)"
)
LIST_SWITCH = r"\w+ per page|un(?:read|\w+ed) only"
APPEARANCE = r"(?:theme|style)=(?:dark|light|night|(?:high )?contrast)|skin=[a-z][a-z ]*"

# The names of parameters.
COMMAND = r"\w*action|act|do|op|cmd|command|task|mode|_?method|func(?:tion)?|fn"
ROUTE = r"route|r|q|page|view|controller|title"
TEXT = r"q|s|id|name|title|topic|tags?|\w*(?:query|search|term|text|word)s?"
ANTI_FORGERY = (
    r"\w*(?:csrf|xsrf)\w*|(?:\w*(?:wp|_))?nonce|sesskey|sectok|_token|form_key|formhash"
    r"|_*(?:authenticity|form|security|logout|requestverification)_?token"
)
# Most other keys name a thing, and a token may be a place in a list.
SECRET = (
    r"(?!\w*(?:pag|next|prev|continu|cursor|skip|after))[\w-]*token"
    r"|[\w-]*(?:action|auth|post|sec|secret|secure|security|session|verify)[_-]?(?:key|hash)"
)

# A word right under one of these folders is an entry's name. In a manual it is that at any depth.
DOCS = {"doc", "docs"}  # Or the documents that an application keeps.
MANUALS = {
    *DOCS,
    *("documentation", "reference", "ref", "manual", "man", "commands", "rfc"),
    *("guide", "guides", "help", "howto", "faq", "tutorial", "tutorials"),
}
LISTS = {
    *("glossary", "dictionary", "define", "word", "words"),
    *("tag", "tags", "tagged", "label", "category", "categories"),
}
SECTIONS = {"wiki", "blog", "news", "articles", "topics"}  # An application may be mounted there too.

# A label is a command only as a whole: "Edit distance" and "Delete a branch" are titles.
_LOGOUT_LABELS = (
    r"log ?(?:out|off)|sign ?(?:out|off)|log me out|sign me out|abmelden|ausloggen|se d[eé]connecter|deconnexion"
    r"|déconnexion|cerrar sesi[oó]n|terminar sessão|uitloggen|logga ut|wyloguj|выйти|выход|退出登录|ログアウト|로그아웃"
    r"|kirjaudu ulos|logg ut|log ud|odhlásit(?: se)?|kijelentkezés|disconnetti|登出|注销"
)
_VERB_LABELS = (
    r"delete|remove|edit|vote(?: up| down)?|upvote|downvote|unsubscribe|add to (?:cart|basket|bag|wishlist)"
    r"|löschen|entfernen|bearbeiten|in den warenkorb|supprimer|modifier|ajouter au panier|se désabonner"
    r"|eliminar|borrar|editar|elimina|excluir|verwijderen|usuń|удалить|删除|削除|삭제"
)
LABEL = rf"{_LOGOUT_LABELS}|(?:{_VERB_LABELS})(?: (?:this |my )?(?:{THINGS}))?"
LABEL_STARTS = "|".join(re.findall(r"(?:^|\|)([a-z]{3})", f"{_LOGOUT_LABELS}|{_VERB_LABELS}"))
