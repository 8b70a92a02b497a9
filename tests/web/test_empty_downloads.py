"""A table without rows still says what its columns are."""

from tests.helpers import ask


def test_an_empty_csv_file_has_its_header(serve, crawl, served):
    crawl(serve({"/": "<p>Home"}).url)
    url = served()
    for name, start in (
        ("chunks", "id,url,title,"),
        ("failures", "url,method,"),
        ("links", "source,"),
        ("urls", "url,"),
    ):
        [header] = ask(f"{url}download/{name}.csv?q=nowhere").body.decode().splitlines()
        assert header.startswith(start)
