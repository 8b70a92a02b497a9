"""What of a request's body and headers goes along a redirect."""

from rorqual.model.request_key import RequestKey, is_follow_up, is_read
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.tab_headers import CORS_MODE
from rorqual.policy.urls import origin_of

_OF_THE_BODY = ("content-type", "content-encoding", "content-language", "content-location")


def spec_after_redirect(spec: RequestSpec, key: str) -> RequestSpec | None:
    """For the key that `key_after_redirect` gave. None if the body must not go there."""
    url, variant, method, body_digest = RequestKey.parse(key)
    headers = spec.headers
    if is_follow_up(key):
        headers = tuple(each for each in headers if each[0].lower() not in (*_OF_THE_BODY, "origin"))
    elif method != spec.method:
        headers = tuple(each for each in headers if each[0].lower() not in _OF_THE_BODY)
    if origin_of(url) != origin_of(spec.url):
        if body_digest and spec.secrets:
            return None
        for_cors = [each for each in headers if is_read(key) and (each[0] == "origin" or each == CORS_MODE)]
        headers = (*(each for each in headers if body_digest and each[0].lower() in _OF_THE_BODY), *for_cors)
    if not body_digest:
        return RequestSpec(url, method, b"", headers, variant=variant)
    return spec._replace(url=url, headers=headers)
