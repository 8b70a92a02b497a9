"""Whether a form only searches. It must show that it does, and show no sign of doing anything else."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from rorqual.policy.forms import Form, Signs
from rorqual.policy.urls import target_of


def _plain(text: str) -> str:
    """Lower case, without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ł", "l").replace("\u0131", "i"))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))


@lru_cache(maxsize=4096)
def _tokens(text: str) -> tuple[str, ...]:
    words = re.findall(r"(?:[^\W\d_]|[\u0900-\u0963])+", _plain(re.sub("(?<=[a-z])(?=[A-Z])", " ", text[:2000])))
    return tuple(words)


class _Words:
    """A word that ends in `*` counts anywhere inside another. The rest count whole, or written as two: `log in`."""

    def __init__(self, *lines: str) -> None:
        words = _plain(" ".join(lines)).split()
        self._whole = {word for word in words if not word.endswith("*")}
        self._stems = tuple(word[:-1] for word in words if word.endswith("*"))

    def found_in(self, texts: Iterable[str]) -> str | None:
        for text in texts:
            words = _tokens(text)
            for word in words:
                if word in self._whole or any(stem in word for stem in self._stems):
                    return word
            for pair in map("".join, pairwise(words)):
                if pair in self._whole or pair in self._stems:
                    return pair
        return None


_DESTROYING = (
    "delet* remov* destroy* erase purge unsubscri* logout* logoff* signout* signoff lösch* loesch* entfern* abmeld* "
    "auslogg* supprim* effacer déconne* désinscri* désabonn* elimin* borrar cancella* excluir apagar remover "
    "verwijder* uitlog* afmeld* usuń wyloguj* radera slet slett poista smazat törlés sil удал* выйти выход отпис* "
    "删除* 刪除* 削除* 退出* 注销* 登出* ログアウト* 삭제* 로그아웃* حذف* हटा*"
)
_DESTRUCTIVE = _Words(_DESTROYING)
_DEEDS = _Words(
    _DESTROYING,
    # Logging in, registering and subscribing.
    "login* logon* signin* signon signup* auth oauth authenticat* regist* enrol* join subscri* newsletter* optin "
    "optout unsub anmeld* einlogg* abonn* connexion connecter inscri* sesión sessão entrar acceder salir sair suscri* "
    "cadastr* assinar accedi esci iscri* inlog* aanmeld* zaloguj* zarejestr* zapisz loggain loggaut prenumer* "
    "kirjaudu přihl* odhl* giriş çikiş kaydol войти вход регистр* подпис* 登录* 登入* 注册* 註冊* 订阅* 訂閱* "
    "ログイン* 登録* 購読* 로그인* 가입* 구독* دخول* تسجيل* اشتر*",
    # Buying and voting.
    "buy buynow purchas* checkout* cart addto* basket wishlist pay payment* paypal donat* bid reserve booking "
    "placeorder ordernow booknow redeem transfer withdraw* kaufen bestell* warenkorb* zahlen bezahl* spenden buchen "
    "acheter commander panier payer réserver compra* carrito carrinho cesta pagar reservar acquist* carrello kopen "
    "winkelwagen* kup koszyk* zamów* köp osta koupit sepet* купи* корзин* заказ* оплат* 购买* 購買* 購入* 购物车* "
    "カート* 注文* 구매* 장바구니* شراء* vote* voting poll ballot survey rate like unlike follow unfollow abstimm* "
    "umfrage* votar vota sondage encuesta stem głosuj rösta голос* 投票* 투표* تصويت*",
    # Sending, uploading and changing.
    "send* resend mail mailto contact* feedback comment reply invite share upload* attach publish save store create "
    "add insert edit modify rename move set reset change cancel* confirm* approve reject accept decline disable enable "
    "activat* deactivat* revoke ban block flag del rm drop trash wipe kill truncate flush restart reboot shutdown "
    "install uninstall run exec execute admin settings preferences abschick* kontakt* hochlad* speicher* hinzufüg* "
    "bearbeit* ändern bestätig* kündig* stornier* envoy* télévers* enregistr* ajouter modifier annuler envia* subir "
    "guardar añadir agregar adicionar salvar invia* carica salva aggiungi verstu* verzend* opslaan toevoeg* wyślij "
    "dodaj skicka lähetä odeslat gönder* отправ* загруз* сохран* добав* 发送* 發送* 送信* 上传* 上傳* 保存* "
    "アップロード* 보내기* 전송* 업로드* إرسال* भेज*",
)
# As a field's name these are harmless: `order=asc`, `post_type=book`. And a button may well `update` a list.
_DEEDS_ON_BUTTONS = _Words("order book post report clear empty archive")
_DEEDS_IN_ADDRESSES = _Words("order update* post clear empty apply submit account password*")
_PERSONAL = _Words(
    "password* passwd pass pwd pw pin otp passwort* kennwort* passe contraseña senha wachtwoord hasło парол* 密码* "
    "パスワード* 비밀번호* user username* userid benutzer* utilisateur usuario email* courriel correo "
    "почта 邮箱* メール* phone* telefon* tel mobile card cvv cvc iban cc captcha* message msg nachricht mensaje "
    "recipient quantity qty menge quantité cantidad amount coupon voucher promo"
)
_TOKEN_NAMES = _Words("token* csrf* xsrf* nonce* authenticity signature sig secret sesskey formkey viewstate* apikey")
_TOKEN = re.compile(r"(?=[\w+/=-]*\d)(?=[\w+/=-]*[A-Za-z])(?:[0-9A-Za-z+/]{20,}={0,2}|[0-9a-f-]{32,})")
_COMMANDS = _Words("action act do op operation cmd command task mode method func function event verb aktion accion")
_SEARCHING = _Words(
    "search* find finder lookup filter* browse query keyword* result* catalog* katalog* directory list listing show "
    "view display explore such* finden anzeigen recherch* cherch* trouver filtr* afficher busca* busque* pesquis* "
    "procurar cerca ricerca zoek* szukaj* wyszuk* sök søk søg haku hae hledat keres* ara arama поиск* найти "
    "искать пошук* 搜* 查* 検索* 검색* بحث* खोज*"
)
_SEARCH_FIELDS = _Words("q s kw qs term terms category cat genre topic author isbn sort")
_NEUTRAL = _Words("go ok submit apply los weiter valider ir vai")
_NEVER = ("password", "file", "textarea", "email", "tel")


def objection(form: Form, signs: Signs) -> str | None:
    """Why the form must be left, or None if it may be submitted."""
    if form.method != "get":
        return f"its method is {form.method}"
    if not form.action.startswith(("http:", "https:")):
        return "its action is not on the Web"
    if kind := next((kind for kind, _ in signs.controls if kind in _NEVER), None):
        return f"it has a control of the kind {kind}"
    names = [name for _, name in signs.controls]
    address = unquote(target_of(form.action))
    if form.is_self_addressed:
        address = address.partition("?")[0]  # The query is the last search, whatever was looked for.
    hidden = [value for field in form.fields if field.kind in ("hidden", "fixed") for value in field.values]
    if _TOKEN_NAMES.found_in(names) or any(_TOKEN.fullmatch(value[:500]) for value in hidden):
        return "it carries a token"
    if "_method" in names or any("@" in value for field in form.fields for value in field.values):
        return "it stands in for another method, or holds an address"
    commands = [
        value for field in form.fields if _COMMANDS.found_in([field.name]) for value in (*field.values, *field.options)
    ]
    options = (value for field in form.fields for value in field.options if " " not in value)
    word = (
        _DEEDS.found_in([address, *signs.buttons, *signs.headings, *names, *hidden, *commands])
        or _DEEDS_ON_BUTTONS.found_in(signs.buttons)
        or _DEEDS_IN_ADDRESSES.found_in([address.partition("?")[0], *commands])
        or _PERSONAL.found_in([*names, *signs.labels])
        or _DESTRUCTIVE.found_in([*options, *signs.labels])
    )
    if word:
        return f"it says {word!r}"
    return None if _shows_search(form, signs, address) else "nothing shows that it searches"


def is_harmless(word: str) -> bool:
    """Whether a word may be typed. A field that passed for a search box might still take commands."""
    return not _DEEDS.found_in([word])


def _shows_search(form: Form, signs: Signs, address: str) -> bool:
    inputs = [field for field in form.fields if field.takes_words or field.options]
    if not inputs:
        return False
    names = [field.name for field in inputs]
    if any(field.kind == "search" for field in inputs) or _SEARCH_FIELDS.found_in(names):
        return True
    if _SEARCHING.found_in([address, *names, *signs.buttons, *signs.headings, *signs.labels]):
        return True
    # Bare drop-down lists with a button that says no more than "Go" lead to a page.
    are_lists = all(field.kind in ("select", "submit") for field in form.fields)
    return are_lists and all(not _tokens(button) or _NEUTRAL.found_in([button]) for button in signs.buttons)
