"""libcurl's error codes as outcomes."""

import re

import pycurl

from rorqual.model.records import Verdict

_E_HTTP2 = 16
_E_HTTP2_STREAM = 92
_E_PROXY = 97
_E_SSL_CLIENTCERT = 98
_E_TOO_LARGE = 100

_CONNECTION_LOST = {
    *(pycurl.E_PARTIAL_FILE, pycurl.E_GOT_NOTHING, pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR),
    *(_E_HTTP2, _E_HTTP2_STREAM),
}
_OUTCOMES = {
    pycurl.E_URL_MALFORMAT: "bad-url",
    pycurl.E_COULDNT_RESOLVE_PROXY: "proxy-error",
    _E_PROXY: "proxy-error",
    pycurl.E_COULDNT_RESOLVE_HOST: "dns-error",
    pycurl.E_COULDNT_CONNECT: "connect-error",
    pycurl.E_OPERATION_TIMEDOUT: "timeout",
    pycurl.E_SSL_CONNECT_ERROR: "tls-error",
    pycurl.E_PEER_FAILED_VERIFICATION: "tls-error",
    pycurl.E_SSL_CACERT_BADFILE: "tls-error",
    pycurl.E_SSL_CIPHER: "tls-error",
    _E_SSL_CLIENTCERT: "tls-error",
    _E_TOO_LARGE: "headers-too-large",
    pycurl.E_OUT_OF_MEMORY: "headers-too-large",  # What libcurl before 8.6 says of one long line.
}


def failure_of(code: int, message: str, *, was_sent: bool, has_head: bool, by_proxy: bool) -> Verdict:
    outcome = _OUTCOMES.get(code, "protocol-error")
    # It may quote the server, whose stray bytes come as lone surrogates. No catalog can store those.
    message = message.encode(errors="surrogateescape").decode(errors="replace")
    if by_proxy:  # A proxy's URL that libcurl cannot use is quoted, with its password.
        message = re.sub(r"'(\w+://)?.*@", r"'\1", message)
    lowered = message.lower()
    if "too large response headers" in lowered or "too many response headers" in lowered:
        outcome = "headers-too-large"
    elif code in _CONNECTION_LOST and "alert certificate required" in lowered:
        outcome = "tls-error"  # In TLS 1.3 this refusal comes after the handshake.
    elif code in _CONNECTION_LOST and "chunk" in lowered and "transfer closed" not in lowered:
        outcome = "protocol-error"
    elif code in _CONNECTION_LOST or (outcome == "tls-error" and "reset by peer" in lowered):
        outcome = "truncated" if has_head else "disconnected"
    elif outcome == "timeout" and not was_sent:
        outcome = "connect-error"
    if by_proxy and not was_sent and outcome in ("connect-error", "disconnected", "protocol-error"):
        outcome = "proxy-error"
    if "unable to get local issuer" in lowered:
        message += (
            ": incomplete certificate chain (the server omits an intermediate certificate),"
            " or an authority that is not trusted; see --ca-file"
        )
    return Verdict(outcome, message or f"libcurl error {code}")
