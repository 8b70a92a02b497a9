"""As `sitecustomize`, this takes from a process what macOS or a BSD does not give it."""

import errno
import fcntl
import mmap
import os
import resource
import select
import signal
import socket
import sys
import time

_MISSING = {
    os: """O_DIRECT O_NOATIME O_PATH O_TMPFILE P_PIDFD copy_file_range eventfd fdatasync getrandom getxattr memfd_create
        pidfd_open pipe2 posix_fadvise posix_fallocate sched_getaffinity sched_setaffinity setxattr splice waitid""",
    fcntl: "F_GETPIPE_SZ F_OFD_SETLK F_OFD_SETLKW F_SETPIPE_SZ",
    mmap: "MADV_HUGEPAGE MAP_POPULATE",
    resource: "RUSAGE_THREAD prlimit",
    select: "epoll",
    signal: "SIGRTMIN pidfd_send_signal sigtimedwait sigwaitinfo",
    socket: "MSG_MORE SOCK_CLOEXEC SOCK_NONBLOCK SO_PEERCRED TCP_CORK TCP_KEEPIDLE TCP_QUICKACK TCP_USER_TIMEOUT",
    time: "CLOCK_BOOTTIME",
}


def _is_linux_only(path):
    is_temporary = path.startswith(os.environ.get("TMPDIR", "/tmp"))  # CI keeps those files in /dev/shm.
    return path.startswith(("/proc", "/sys/", "/dev/shm")) and not is_temporary


def _refuse(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and _is_linux_only(str(arguments[0])):
        raise FileNotFoundError(errno.ENOENT, "No such file or directory", arguments[0])
    if event == "resource.setrlimit" and arguments[0] in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        raise ValueError("current limit exceeds maximum limit")
    if event == "socket.bind" and str(arguments[1][0]).startswith("127.") and arguments[1][0] != "127.0.0.1":
        raise OSError(errno.EADDRNOTAVAIL, "Can't assign requested address")


for module, names in _MISSING.items():
    for name in names.split():
        vars(module).pop(name, None)
sys.addaudithook(_refuse)
resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
with open(os.environ["STRIPPED"], "a") as note:  # noqa: PTH123 - pathlib would be imported before its time
    print(*sys.orig_argv[1:], file=note)
