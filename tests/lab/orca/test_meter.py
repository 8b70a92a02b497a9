import os
import shutil

import psutil
import pytest

from rorqual.lab.orca.meter import listed_by_ps, tree_memory


def test_memory_is_that_of_the_group_and_its_descendants():
    own = (10, 1, 10, 1)
    child = (11, 10, 11, 2)
    orphan = (12, 1, 10, 4)
    stranger = (13, 1, 13, 8)
    assert tree_memory(10, [own, child, orphan, stranger]) == 7


@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_ps_stands_in_for_proc():
    [(_, parent, group, size)] = (each for each in listed_by_ps() if each[0] == os.getpid())
    assert (parent, group) == (os.getppid(), os.getpgrp())
    assert size == pytest.approx(psutil.Process().memory_info().rss, rel=0.5)
