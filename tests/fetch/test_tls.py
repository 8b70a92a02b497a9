import ssl

import pytest
import trustme

from benchmarks import manuals
from tests.helpers import assert_archive_is_valid, cli, links, ok_urls, tls_context, warc_records

pytestmark = pytest.mark.lowest_versions


@pytest.fixture
def authority(tmp_path):
    root = trustme.CA()
    root.cert_pem.write_to_path(tmp_path / "root.pem")
    return root


def test_certificates_are_verified_unless_the_user_says_otherwise(serve, crawl, authority):
    site = serve({"/": "page"}, tls=tls_context("127.0.0.1", authority))
    assert crawl(site.url).page(site.url).outcome == "tls-error"
    assert site.log == []
    assert ok_urls(crawl(ca_file="root.pem")) == ok_urls(crawl(site.url, "other", insecure=True)) == {site.url}


def test_the_systems_certificates_are_found(serve, authority, tmp_path):
    site = serve({"/": "page"}, tls=tls_context("127.0.0.1", authority))
    cli("crawl", site.url, env={"SSL_CERT_FILE": str(tmp_path / "root.pem")})
    assert site.asked == ["/"]


def test_without_any_variable_a_bundle_of_public_authorities_is_found(monkeypatch):
    from rorqual.fetch.curl import system_certificates

    for name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    assert ssl.create_default_context(cafile=system_certificates.__wrapped__()).cert_store_stats()["x509_ca"] > 50


def test_a_certificate_for_another_name_is_refused(serve, crawl, authority):
    site = serve({"/": "page"}, tls=tls_context("other.test", authority))
    assert crawl(site.url, ca_file="root.pem").page(site.url).outcome == "tls-error"


def test_an_omitted_intermediate_is_reported_by_name(serve, crawl, authority):
    leaf = authority.create_child_ca().issue_cert("127.0.0.1")
    leaf.private_key_pem.write_to_path("leaf.pem")
    leaf.cert_chain_pems[0].write_to_path("leaf.pem", append=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("leaf.pem")
    site = serve({"/": links("a")}, tls=context)
    page = crawl(site.url, ca_file="root.pem").page(site.url)
    assert (page.outcome, "incomplete certificate chain" in page.detail, site.log) == ("tls-error", True, [])


@pytest.mark.slow
@pytest.mark.skipif(not manuals.is_installed(), reason=f"needs Debian's {manuals.PACKAGES}")
def test_http2_is_spoken_and_archived_in_a_form_that_readers_know(crawl, authority, tmp_path):
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path("leaf.pem")
    port = manuals.free_port()
    directives = f"ssl_certificate {tmp_path}/leaf.pem; ssl_certificate_key {tmp_path}/leaf.pem; gzip on;"
    with manuals.nginx(tmp_path / "nginx", [f"127.0.0.1:{port} ssl http2"], directives) as log:
        seed = f"https://localhost:{port}/postgresql/index.html"
        collection = crawl(seed, ca_file="root.pem", max_pages=30)
        lines = manuals.take_log(log)
    assert (len({line[4] for line in lines}), {line[3] for line in lines}) == (1, {"HTTP/2.0"})
    assert collection.body(seed) == (manuals.MANUALS["postgresql"] / "index.html").read_bytes()
    (record,) = warc_records(type="response", url=seed)
    assert (record.fields["WARC-Protocol"], record.block[:17]) == ("h2", b"HTTP/1.1 200 OK\r\n")
    assert_archive_is_valid()
