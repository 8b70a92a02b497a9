import pytest

from rorqual.model.request_key import RequestKey, url_of, variant_keys

URL = "http://site.test/find?q=a%23b"
KEYS = [
    RequestKey(URL),
    RequestKey(URL, "page"),
    RequestKey(URL, "data"),
    RequestKey(URL, method="POST"),
    RequestKey(URL, method="POST", body_digest="1f"),
    RequestKey(URL, "data", "POST", "1f"),
]


def test_the_keys_of_gets_are_those_that_collections_store():
    assert [str(key) for key in KEYS[:3]] == [URL, f"{URL}#page", f"{URL}#data"] == [URL, *variant_keys(URL)]


@pytest.mark.parametrize("key", KEYS)
def test_a_key_reads_back_from_its_text(key):
    assert RequestKey.parse(str(key)) == key
    assert url_of(str(key)) == URL
