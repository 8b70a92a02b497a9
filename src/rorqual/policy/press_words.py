"""The words by which a control says what it does.

The patterns are matched against lower-case words with a space between them.
"""

from rorqual.policy import action_words

# A label that asks for more starts with one of these, and has one of `MORE` unless it starts with one of `SHOWS`.
SHOWS = r"show|see|view|load|display|expand|afficher|voir|ver|mostrar?|toon|visa|vis|näytä|pokaż|показать|zobrazit"
FETCHES = r"read|continue|keep|get|fetch|\d+|charger|lire|cargar|carregar|leer|carica|laad|ladda|загрузить|załaduj"
MORE = (
    r"more|older|earlier|further|additional|remaining|details|reading|mehr|weitere\w*|ältere|weiterlesen"
    r"|plus|davantage|la suite|más|mais|altr[io]|di più|meer|mer|fler|flere|lisää|więcej|více|další|több|daha fazla"
    r"|ещ[её]|больше|більше|(?:alle )?\w+ anzeigen"
)
MORE_UNSPACED = (
    r"(?:加载|載入|查看|显示|顯示)?更多\w{0,4}|展[开開]\w{0,4}|(?:もっと|さらに|続きを)(?:見る|表示|読む|読み込む)?"
    r"|더 ?보기|(?:عرض |تحميل )?المزيد"
)
NEXT = (
    r"next(?: page| \d+)?(?: (?:results|items|posts|rows|slide))?|go to next (?:page|slide)|weiter"
    r"|nächste\w*(?: seite)?|(?:page )?suivante?s?|(?:página )?siguiente|próxim[ao](?: página)?"
    r"|(?:pagina )?successiv[ao]|volgende(?: pagina)?|nästa|neste|næste|seuraava|następna|далее"
    r"|следующая(?: страница)?|下一页|下一頁|次へ|次のページ|다음"
)
ARROWS = ("›", ">", "→", "⟩", "❯")  # noqa: RUF001
JUMPS = r"(?:go to )?(?:first|last|prev|previous)(?: page)?|back|(?:back )?to top|(?:show )?(?:less|fewer)"

# These change something, wherever they stand.
CHANGES = (
    rf"{action_words.VERBS}|(?:un)?approve|(?:un)?ban|cancel|clear|(?:de)?activate|disable|enable|follow|like|publish"
    r"|purge|reject|reset|revoke|submit|subscribe|suspend|buy|purchase|pay|check ?out|reserve|donate|send|confirm"
    r"|accept|agree|decline|register|join|(?:log|sign) ?(?:in|up|on)|redeem|invite|renew|reboot|restart|shut ?down"
    r"|leave|(?:un)?star|rsvp|(?:un)?block|(?:un)?mute|mark (?:all|as)|suivre|seguir|segui|folgen|フォロー\w*|关注"
    r"|\w*kaufen|\w*bestellen|löschen|entfernen|senden|speichern|anmelden|abonnieren|hinzufügen|kündigen|acheter"
    r"|commander|supprimer|ajouter|envoyer|s abonner|comprar|eliminar|añadir|agregar|adicionar|enviar|suscribirse"
    r"|acquista|aggiungi|kopen|toevoegen|köp|osta|kup|купить|заказать|добавить|отправить|подписаться|购买|購入|구매"
)
# These may as well name a part of a page.
MAY_CHANGE = (
    rf"{action_words.ANY_VERB}|order|book|post|share|report|apply|allow|download|print|export|import|install|run"
    r"|execute|start|stop|empty|archive|claim|bid|request|try|upgrade|sync|retry|refresh|reload"
    r"|funds|money|credits?|coins|tokens|storage|seats|licen[cs]es"
)

# These two are matched against one class name, or an id.
FOLD = (
    r"(?:\w+ )*(?:accordion|collapse|collapsible|disclosure|expander|faq|spoiler)"
    r"(?: (?:item )?(?:header|heading|title|button|btn|trigger|toggle|question|summary))?"
)
TAB = r"(?:\w+ )*(?:tab|tablinks?|pill)(?: (?:button|btn|link|item|title|label))?"
