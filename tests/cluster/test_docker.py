"""What can be checked of the Docker files without an engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rorqual.cli import common, worker
from tests.helpers import ROOT


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
def test_the_compose_file_is_valid_and_its_worker_command_is_ours():
    command = ["docker-compose", "--file", ROOT / "compose.yaml", "config", "--format", "json"]
    environment = os.environ | {"PGPASSWORD": "one", "AWS_SECRET_ACCESS_KEY": "two"}
    services = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)["services"]
    worker.add_arguments(parser := common.Parser())
    name, *flags = services["worker"]["command"]
    database = services["db"]["environment"]
    catalog = f"postgresql://{database['POSTGRES_USER']}@db/{database['POSTGRES_DB']}"
    assert (name, parser.parse_args(flags).catalog, database["POSTGRES_PASSWORD"]) == ("worker", catalog, "one")
    assert subprocess.run(command, capture_output=True).returncode, "it must have no default password"


@pytest.mark.skipif(not os.environ.get("CI"), reason="installs packages, so it runs only with CI=true")
@pytest.mark.timeout(600)
def test_the_dockerfiles_build_stage_gives_a_worker(tmp_path):
    stage = (ROOT / "Dockerfile").read_text().split("\nFROM")[0].replace("\\\n", "")
    stage = re.sub("/(source|opt)", rf"{tmp_path}/\1", stage)
    Path("source").mkdir()
    for instruction, _, rest in (line.partition(" ") for line in stage.splitlines()):
        if instruction == "COPY":
            subprocess.run(["cp", "-r", *shlex.split(rest)], cwd=ROOT, check=True)
        elif instruction == "RUN":
            subprocess.run(
                rest.replace("python ", f"{sys.executable} ", 1).replace(" install ", " install --no-compile "),
                shell=True,
                check=True,
            )
    done = subprocess.run(
        ["opt/rorqual/bin/rorqual", "worker", "--catalog", "postgresql:///a?host=/none"], capture_output=True
    )
    assert (done.returncode, b"Cannot reach the catalog" in done.stderr) == (3, True)
    shutil.rmtree("opt")
