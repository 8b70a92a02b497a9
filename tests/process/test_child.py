"""A child process and its parent, each seen from the other's side."""

import fcntl
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

from rorqual.process.channel import JSON, Disconnected
from rorqual.process.child import Child, claim_or_start, readable, start_early
from tests.helpers import wait_until

pytestmark = pytest.mark.every_python

ECHO = "while True: parent.send(parent.receive())"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Writes a module that runs some code as a child, and returns its name."""
    folder = tmp_path / "modules"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)

    def write(code, codec="PICKLE"):
        (folder / "trial.py").write_text(
            "import os, resource, signal, sys, time\n"
            "from rorqual.process.channel import JSON, PICKLE\n"
            "from rorqual.process.parent import Parent, limit_memory, time_limit\n"
            f"with Parent({codec}) as parent:\n{textwrap.indent(textwrap.dedent(code), '    ')}\n"
        )
        return "trial"

    return write


def run_caller(code, **options):
    """Runs a script that has no `__main__` guard."""
    Path("caller.py").write_text(
        "import os, sys, time\nfrom rorqual.process.child import Child\n" + textwrap.dedent(code)
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen([sys.executable, "caller.py"], env=environment, stdout=subprocess.PIPE, **options)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_messages_of_any_size_come_back_in_order(program):
    with Child(program(ECHO)) as child:
        for message in (None, "", {"a": (1, 2)}, os.urandom(3_000_000), "last"):
            child.send(message)
            assert child.receive() == message
        assert child.exit_code is None
    assert child.exit_code == -signal.SIGKILL


def test_a_default_timeout_for_sockets_changes_nothing(program):
    socket.setdefaulttimeout(0.001)
    try:
        with Child(program(ECHO)) as child:
            child.send(bytes(3_000_000))
            assert child.receive() == bytes(3_000_000)
    finally:
        socket.setdefaulttimeout(None)


@pytest.mark.parametrize("quiet", [False, True])
def test_printing_and_reading_input_leave_the_messages_alone(program, capfd, quiet):
    code = """
        os.write(1, b"out ")
        os.write(2, b"err ")
        os.system("cat; echo program")
        parent.send((sys.stdin.read(), parent.receive()))
    """
    with Child(program(code), quiet=quiet) as child:
        child.send("hello")
        assert child.receive() == ("", "hello")
    assert capfd.readouterr() == ("", "" if quiet else "out err program\n")


def test_a_caller_needs_neither_a_main_guard_nor_standard_streams(program):
    code = f"""
        report = os.dup(1)
        os.write(report, b"started ")
        os.close(0)
        os.close(1)
        with Child({program("print('noise', flush=True); " + "parent.send(parent.receive())")!r}) as child:
            child.send(b"answered")
            os.write(report, child.receive())
    """
    with run_caller(code) as caller:
        assert caller.stdout.read() == b"started answered"


def test_modules_in_the_working_folder_are_not_imported(program, monkeypatch):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each != str(Path.cwd())])
    Path("resource.py").write_text("raise SystemExit(9)")
    with Child(program("parent.send('fine')")) as child:
        assert child.receive() == "fine"


def test_the_last_message_outlives_a_child_that_left_ours_unread(program):
    with Child(program("parent.receive(); parent.send('why'); sys.exit(7)")) as child:
        child.send("read")
        child.send("unread")
        wait_until(lambda: child.exit_code is not None)
        child.send("too late")
        assert child.receive() == "why"
        with pytest.raises(Disconnected):
            child.receive()
        assert child.wait() == 7


def test_a_message_that_is_cut_short_is_not_received(program):
    with Child(program("os.write(parent.fileno(), (1 << 60).to_bytes(8) + b'part')")) as child:
        with pytest.raises(Disconnected):
            child.receive_bytes()
        assert child.wait() == 0


def test_a_pickle_from_a_child_that_talks_json_is_not_loaded(program):
    class Harm:
        def __reduce__(self):
            return os.mkdir, ("harm",)

    with Child(program("parent.send_bytes(parent.receive_bytes())", "JSON"), JSON) as child:
        child.send_bytes(pickle.dumps(Harm(), protocol=0))
        with pytest.raises(json.JSONDecodeError):
            child.receive()
    assert not Path("harm").exists()


def test_only_children_with_something_to_say_are_readable(program):
    name = program(ECHO)
    with Child(name) as silent, Child(name) as talking:
        assert readable([silent, talking], 0) == []
        talking.send(1)
        assert readable([silent, talking], 60) == [talking]


def test_ctrl_c_never_reaches_a_child(program):
    with Child(program(ECHO)) as child:
        for moment in ("while it loads", "once it runs"):
            child._process.send_signal(signal.SIGINT)
            child.send(moment)
            assert child.receive() == moment
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


@pytest.mark.parametrize("own_session", [False, True])
def test_a_child_is_in_our_process_group_unless_it_has_its_own_session(program, own_session):
    with Child(program("parent.send(os.getpgrp())"), own_session=own_session) as child:
        assert (child.receive() != os.getpgrp()) == own_session


def test_a_suspended_child_that_is_asked_to_stop_can_still_answer(program):
    code = """
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        parent.send(os.getpid())
        parent.wait_for_disconnect()
        parent.send("stopped")
    """
    with Child(program(code)) as child:
        os.kill(child.receive(), signal.SIGSTOP)
        child.ask_to_stop()
        assert (child.receive(), child.wait()) == ("stopped", 0)


@pytest.mark.parametrize("work", ["parent.receive()", "parent.check_alive(); time.sleep(0.01)", "parent.send(1)"])
def test_a_child_ends_in_silence_when_its_parent_is_killed_though_a_fork_lives_on(program, capfd, work):
    name = program(f"parent.send(os.getpid())\nwhile True: {work}")
    code = f"""
        child = Child({name!r})
        pid = child.receive()
        if os.fork():
            print(pid, flush=True)
        sys.stdin.read()
    """
    with run_caller(code, stdin=subprocess.PIPE) as caller:
        pid = int(caller.stdout.readline())
        assert not has_ended(pid)
        caller.kill()
        caller.wait()
        wait_until(lambda: has_ended(pid))
    assert capfd.readouterr().err == ""


def test_a_fork_of_the_caller_cannot_end_its_children(program):
    code = f"""
        child = Child({program(ECHO)!r})
        if not (fork := os.fork()):
            child.ask_to_stop()
            child.kill()
            os._exit(0)
        os.waitpid(fork, 0)
        child.send("alive")
        print(child.receive())
    """
    with run_caller(code) as caller:
        assert caller.stdout.read() == b"alive\n"


def test_a_shared_lock_is_held_until_the_child_has_ended(program):
    with Child(program("parent.hold_lock(); parent.send('held'); parent.receive()")) as child:
        with Path("lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            child.share_lock(lock.fileno())
        assert child.receive() == "held"
        with Path("lock").open() as rival:
            with pytest.raises(BlockingIOError):
                fcntl.flock(rival, fcntl.LOCK_EX | fcntl.LOCK_NB)
            assert child.wait() == 0
            fcntl.flock(rival, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_time_limit_holds_inside_c_code_and_ends_with_its_block(program):
    code = """
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM})
        with time_limit(600):
            pass
        parent.send(signal.getitimer(signal.ITIMER_REAL))
        with time_limit(0.01):
            sum(range(10**10))
    """
    with Child(program(code)) as child:
        assert (child.receive(), child.wait()) == ((0, 0), -signal.SIGALRM)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems may refuse a limit on memory")
@pytest.mark.parametrize("heap_only", [False, True])
def test_a_child_gets_no_more_memory_than_its_limit_and_dumps_no_core(program, heap_only):
    code = f"""
        limit_memory(500_000_000, heap_only={heap_only})
        try:
            bytes(600_000_000)
        except MemoryError:
            parent.send(resource.getrlimit(resource.RLIMIT_CORE))
    """
    with Child(program(code)) as child:
        assert child.receive() == (0, 0)


def test_a_child_that_was_started_early_is_claimed_once_or_else_killed(program):
    name = program("parent.send(os.getpid()); parent.receive()")
    before = set(psutil.Process().children())
    with start_early(name):
        (early,) = set(psutil.Process().children()) - before
        with claim_or_start(name) as first, claim_or_start(name) as second:
            assert first.receive() == early.pid != second.receive()
    with start_early(name):
        (unclaimed,) = set(psutil.Process().children()) - before
    assert not unclaimed.is_running()
