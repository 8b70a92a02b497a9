import pytest

from rorqual.model.settings import DROPPED_PARAMETERS
from rorqual.policy.parameters import drop_parameters

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]


@pytest.mark.parametrize(
    ("target", "clean"),
    [
        ("/a?UTM_Source=x", "/a"),
        ("/a;JSESSIONID=1;v=2?x=%20&gclid=1&y", "/a;v=2?x=%20&y"),
        ("/(S(abcdefghij0123456789abcd))/a", "/a"),
        ("/a?sid=7&x=utm_source=1", "/a?sid=7&x=utm_source=1"),
        ("/a?sid=0123456789abcdef0123&session_id=4", "/a?sid=0123456789abcdef0123&session_id=4"),
    ],
)
def test_dropping_parameters(target, clean):
    assert drop_parameters(f"http://h{target}", DROPPED_PARAMETERS) == f"http://h{clean}"


def test_a_host_name_has_no_parameters():
    assert drop_parameters("http://;jsessionid=q/", DROPPED_PARAMETERS) == "http://;jsessionid=q/"
