import pytest

from rorqual.policy import host_notes


def test_notes_are_read_back_by_subject():
    notes = host_notes.split(None) | {"forms": "[1]"}
    assert host_notes.split(host_notes.join(notes)) == notes


def test_a_subject_without_a_line_is_refused_and_not_dropped():
    with pytest.raises(ValueError, match="'visits' have no line"):
        host_notes.join(host_notes.split(None) | {"visits": "3"})
