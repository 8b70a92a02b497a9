from rorqual.model.http import Head


def test_a_folded_field_is_one_field():
    head = Head(b"HTTP/1.1 200 OK\r\nContent-Type: text/html;\r\n\tcharset=koi8-r\r\nX: a\r\n b: c\r\n\r\n")
    assert (head.media_type(), head.get("x")) == (("text/html", "koi8-r"), "a b: c")
