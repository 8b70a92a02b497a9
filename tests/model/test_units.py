import pytest

from rorqual.model.units import parse_duration, parse_size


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
