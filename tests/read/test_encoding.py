import pytest

from rorqual.read.document import Document
from rorqual.read.html.links import read_html
from rorqual.read.response import text_of

pytestmark = pytest.mark.lowest_versions

RUSSIAN = "Киты живут в океане и дышат воздухом. Самый большой из них питается крилем."
JAPANESE = "クジラは海に住んでいて、空気を吸います。いちばん大きいものはオキアミを食べます。"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("windows-1251", RUSSIAN),
        ("KOI8-R", RUSSIAN),
        ("Shift_JIS", JAPANESE),
        ("EUC-JP", JAPANESE),
        ("GBK", "鲸鱼生活在海洋里，它们呼吸空气。最大的鲸鱼以磷虾为食。"),  # noqa: RUF001
        ("Big5", "鯨魚生活在海洋裡，牠們呼吸空氣。最大的鯨魚以磷蝦為食。"),  # noqa: RUF001
        ("EUC-KR", "고래는 바다에 살고 공기를 마십니다. 가장 큰 고래는 크릴을 먹습니다."),
        ("windows-1253", "Οι φάλαινες ζουν στον ωκεανό και αναπνέουν αέρα."),  # noqa: RUF001
        ("windows-1250", "Velryby žijí v oceánu a dýchají vzduch. Největší z nich se živí drobnými korýši."),
        ("windows-1252", "Les baleines vivent à côté de nous dans l'océan, où elles sont protégées."),
        ("windows-1252", "A ticket costs £5."),
    ],
)
@pytest.mark.parametrize("script", [0, 100_000])
def test_a_page_that_declares_no_encoding_reads_as_in_a_browser(name, text, script):
    page = f"<html><script>{';' * script}</script><title>{text}</title><p>{text}".encode(name)
    reading = read_html(Document("http://site.test/", page, "text/html"))
    assert reading.title == text
    assert text_of(Document("http://site.test/", text.encode(name), "text/plain")) == text


def test_a_declared_encoding_is_never_second_guessed():
    page = f"<p>{RUSSIAN}".encode("cp1251") + b" " * 3000 + b"<meta charset=koi8-r>"
    assert read_html(Document("http://site.test/", page, "text/html")).encoding == "KOI8-R"


@pytest.mark.parametrize("name", ["Shift_JIS", "EUC-JP"])
@pytest.mark.parametrize("shift", ["", " "])
def test_a_long_page_is_detected_wherever_the_sample_is_cut(name, shift):
    page = f"<p>{JAPANESE}{shift}{JAPANESE * 2000}".encode(name)
    assert read_html(Document("http://site.test/", page, "text/html")).encoding == name
