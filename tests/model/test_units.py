from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rorqual.model.units import format_moment, parse_duration, parse_size

pytestmark = pytest.mark.every_python


def test_durations_and_sizes():
    assert [parse_duration(each) for each in (2, "0.5", "90s", "2H", "1h 30min", "250 ms")] == [
        2,
        0.5,
        90,
        7200,
        5400,
        0.25,
    ]
    assert [parse_size(each) for each in (5, "2GB", "1.5 kb", "1MiB", "3m/s")] == [5, 2 * 10**9, 1500, 2**20, 3 * 10**6]


@pytest.mark.parametrize("parse", [parse_duration, parse_size])
@pytest.mark.parametrize("value", ["", "-1", -1, "1,5", "1 2", "soon", True, float("nan"), float("inf"), "1x"])
def test_what_is_neither(parse, value):
    with pytest.raises(ValueError, match="is not a"):
        parse(value)


@given(st.floats(0, 4e9))
def test_a_moment_is_written_as_the_standard_library_writes_it(timestamp):
    written = datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds")
    assert format_moment(timestamp) == written.replace("+00:00", "Z")
