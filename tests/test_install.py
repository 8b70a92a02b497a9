"""The package as users get it: outside the checkout, with only its declared dependencies."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

pytestmark = [
    pytest.mark.skipif(not os.environ.get("CI"), reason="installs packages, so it runs only with CI=true"),
    pytest.mark.slow,
]


def run(*command, **variables):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.timeout(600)
def test_it_installs_from_git_without_a_compiler_and_from_a_wheel_with_its_kernel(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "env")  # Installing pip itself takes seconds.
    install = sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-compile"
    run(*install, "--only-binary", ":all:", "--constraint", ROOT / "constraints.txt", f"git+file://{ROOT}", CC="none")
    assert "pure Python" in run("env/bin/rorqual", "--version")
    assert run("env/bin/rorqual", "crawl", "--help")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
    run(*install, "--no-deps", "--force-reinstall", *tmp_path.glob("dist/*.whl"))
    assert "compiled kernel" in run("env/bin/rorqual", "--version")
    assert "0 disallowed requests" in run("env/bin/rorqual", "demo", "-d", "tour")
    assert "near_duplicate_of" in run("env/bin/rorqual", "export", "pages", "-d", "tour")
    shutil.rmtree("env")
