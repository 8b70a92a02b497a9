"""Compile the kernel for links, if there is a compiler. Otherwise the wheel is pure Python."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

KERNEL = Path(__file__).parent / "src/rorqual/read/kernel"
NAME = "_native.abi3.so"


def compile_kernel(target):
    compiler = shlex.split(os.environ.get("CC") or "cc")
    linking = ["-bundle", "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-shared"]
    options = ["-std=c11", "-O2", "-fPIC", "-fvisibility=hidden", "-I", sysconfig.get_path("include")]
    subprocess.run([*compiler, *options, *linking, *sorted(KERNEL.glob("*.c")), "-o", target], check=True)


class KernelHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = tempfile.TemporaryDirectory()
        if os.environ.get("RORQUAL_PURE_PYTHON") or sysconfig.get_config_var("Py_GIL_DISABLED"):
            return
        target = Path(KERNEL if version == "editable" else self._scratch.name, NAME)
        draft = target.with_name(f"{os.getpid()}-{NAME}")  # Another environment of this checkout may have it loaded.
        try:
            compile_kernel(draft)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"Rorqual will find links in pure Python, as its kernel did not compile: {error}")
            return
        draft.replace(target)
        if version != "editable":
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            build_data["force_include"][str(target)] = f"rorqual/read/kernel/{NAME}"
            build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")

    def finalize(self, version, build_data, artifact_path):
        self._scratch.cleanup()
