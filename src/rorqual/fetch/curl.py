"""What every libcurl handle of ours starts with."""

import os
from functools import cache
from pathlib import Path

import pycurl

_CERTIFICATE_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",  # Fedora
    "/etc/ssl/ca-bundle.pem",  # openSUSE
    "/etc/ssl/cert.pem",  # macOS, the BSDs
)


def new_handle() -> pycurl.Curl:
    handle = pycurl.Curl()
    handle.setopt(pycurl.NOSIGNAL, 1)  # Or libcurl would set signal handlers, which is not safe among threads.
    certificates = system_certificates().encode()
    handle.setopt(pycurl.CAINFO, certificates)
    handle.setopt(pycurl.PROXY_CAINFO, certificates)
    return handle


@cache
def system_certificates() -> str:
    """The libcurl in a wheel looks only where the machine that built it kept them."""
    for path in (os.environ.get("SSL_CERT_FILE"), os.environ.get("CURL_CA_BUNDLE"), *_CERTIFICATE_BUNDLES):
        if path and Path(path).is_file():
            return path
    import certifi  # noqa: PLC0415

    return certifi.where()
