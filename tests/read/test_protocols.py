"""Documents of FTP, gopher and news."""

from hypothesis import given, settings
from hypothesis import strategies as st

from rorqual.policy.robots import asks_no_archive
from rorqual.policy.urls import resolve
from rorqual.read import protocols
from rorqual.read.document import Document
from rorqual.read.text import content_of


def targets(url, body):
    return [link.target for link in protocols.read(Document(url, body)).links]


def test_listings_in_their_dialects():
    lines = {
        b"total 12": None,
        b"drwxr-xr-x   2 ftp ftp  4096 Jan  1  2020 .": None,
        b"drwxr-xr-x+  2 ftp domain users 4096 Jan 01 12:00 two  words": "two%20%20words/",
        b"-rw-r--r--   1 0    7 Dec 31  1999 5 May 1 2000 caf\xe9": "5%20May%201%202000%20caf%E9",
        b"-rw-r--r--   1 a b 7 2020-01-31 10:00 iso": "iso",
        b"lrwxrwxrwx   1 a b 7 Jan  1  2020 latest -> v2": "latest",
        b"lrwxrwxrwx   1 a b 7 Jan  1  2020 here -> .": None,
        b"lrwxrwxrwx   1 a b 7 Jan  1  2020 top -> /pub": None,
        b"01-31-20  10:00AM       <DIR>          My Files": "My%20Files/",
        b"01-31-2020  22:00            1,024 a:b.txt": "a:b.txt",
        b"type=cdir;modify=20200101000000; /pub/d": None,
        b"Size=1;Type=File; semi; colon": "semi%3B%20colon",
        b"type=dir; sub": "sub/",
    }
    folder = "ftp://h/pub/d/"
    assert targets(folder, b"\r\n".join(lines)) == [folder + name for name in lines.values() if name]
    assert "café" in content_of(Document(folder, b"\n".join(lines))).text


def test_a_menu():
    menu = (
        b"i=====\t\tx\t0\r\niCaf\xe9 \x1b[1mnews\t\terror.host\t1\r\n0Text\t/a b\tH\t70\t+\r\n1Up\t/a/../../b\th\t7070\n"
        b"7Find\t/q\th\t70\r\n8Telnet\t\th\t23\r\nhWeb\tURL:https://e.org/\th\t70\r\nhMail\tURL:mailto:a@b\th\t70\r\n"
        b"1Bad\t/\ta/b@c\t70\r\n.\r\n0After\t/z\th\t70\r\n"
    )
    assert targets("gopher://h/", menu) == ["gopher://h/0/a%20b", "gopher://h:7070/1/b", "https://e.org/"]
    assert protocols.read(Document("gopher://h/", menu)).title == "Café news"


def test_articles_are_decoded():
    def content(article):
        found = content_of(Document("nntp://h/a@b", article))
        return found.text, found.title

    mixed = (
        b"Subject: Re: =?ISO-8859-1?Q?Gr=FC?=\r\n =?utf-8?b?w59l?= all\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n"
        b"--b\r\nContent-Type: text/plain; charset=koi8-r\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n=CB=C9=\r\n=D4\r\n"
        b"--b\r\nContent-Type: text/html\r\n\r\n<p>a whale\r\n"
        b"--b\r\nContent-Type: image/png\r\nContent-Transfer-Encoding: base64\r\n\r\nAAAA\r\n--b--\r\n"
    )
    assert content(mixed) == ("кит\na whale", "Re: Grüße all")
    assert content(b"Subject: caf\xe9\n\nna\xefve\nbegin 644 a.gif\nM1TE&\nend\n") == ("naïve", "café")
    assert content(b"Subject: =?bogus?q?a?=\nContent-Type: text/plain; charset=bogus\n\nb") == ("b", "a")
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(5000))
    assert protocols.read(Document("nntp://h/a@b", nested)).problem == "too-nested"
    assert asks_no_archive(b"A: b\r\n\r\nx-no-archive: yes\r\n")
    assert not asks_no_archive(b"A: b\r\n\r\nWrite\r\nX-No-Archive: yes\r\n")


@settings(max_examples=100)
@given(
    st.lists(
        st.sampled_from([b"\t", b"\n", b"1", b"h", b"\xff", b"=?a?b?", b"?=", b"<a@b>", b"type=dir; ", b"Subject:"])
    )
)
def test_any_bytes_can_be_read(parts):
    for url in ("ftp://h/", "gopher://h/", "nntp://h/", "nntp://h/g", "nntp://h/a@b"):
        document = Document(url, b"".join(parts))
        assert all(resolve(link.target) == link.target for link in protocols.read(document).links)
        assert content_of(document).text.encode() is not None
