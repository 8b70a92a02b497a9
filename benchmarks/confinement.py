"""The manuals link to the real Web. In a network namespace of its own, no crawler can follow."""

import os
import shutil
import subprocess
import sys
import tempfile


def confine(network=None, name_server=None):
    """Run this program anew in such a namespace, and return there. All of `network` is on its loopback interface."""
    if not (shutil.which("unshare") and (ip := shutil.which("ip") or shutil.which("ip", path="/usr/sbin"))):
        sys.exit("This needs a network namespace: run it on Linux, with util-linux and iproute2.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each process would compile its modules anew.
    if "BENCHMARK_IS_CONFINED" not in os.environ:
        unshare = ["unshare", "--net", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        os.execvpe(
            "unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], os.environ | {"BENCHMARK_IS_CONFINED": "1"}
        )
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    if network:
        subprocess.run([ip, "address", "add", str(network), "dev", "lo"], check=True)
        os.environ.pop("RORQUAL_LOOPBACK_ONLY", None)  # It would refuse these addresses. The namespace confines.
    if name_server:
        with tempfile.NamedTemporaryFile("w") as settings:
            print("nameserver", name_server, file=settings, flush=True)
            subprocess.run(["mount", "--bind", settings.name, "/etc/resolv.conf"], check=True)
