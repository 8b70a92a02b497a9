import pytest

from rorqual.policy import retries

pytestmark = pytest.mark.every_python


def test_the_wait_between_tries_has_a_ceiling():
    assert [retries.back_off(attempts) for attempts in (1, 2, 7, 1000)] == [0.5, 1.5, 300, 300]
