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
from tests.helpers import ROOT, in_namespace

pytestmark = pytest.mark.slow

CONFIG = ["docker-compose", "--file", ROOT / "compose.yaml", "config", "--format", "json"]


@pytest.fixture
def compose():
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose")
    environment = os.environ | {"PGPASSWORD": "one", "AWS_SECRET_ACCESS_KEY": "two"}
    return json.loads(subprocess.run(CONFIG, env=environment, capture_output=True, check=True).stdout)


def test_the_compose_file_is_valid_and_its_worker_command_is_ours(compose):
    services = compose["services"]
    worker.add_arguments(parser := common.Parser())
    name, *flags = services["worker"]["command"]
    database = services["db"]["environment"]
    catalog = f"postgresql://{database['POSTGRES_USER']}@db/{database['POSTGRES_DB']}"
    assert (name, parser.parse_args(flags).catalog, database["POSTGRES_PASSWORD"]) == ("worker", catalog, "one")
    assert subprocess.run(CONFIG, capture_output=True).returncode, "it must have no default password"


CALLER = """
import json, time, psutil, rorqual
from rorqual.store.archive.bucket import Bucket
from tests.helpers import ask, wait_until

def stores():
    try:
        return bucket.put("a b+c", bytes(2_000_000)) or True
    except rorqual.UnavailableError:
        time.sleep(0.5)

bucket = Bucket("s3://warcs/a", "http://127.0.0.1:8333")
wait_until(stores, timeout=100)
listening = {each.laddr for each in psutil.net_connections("tcp") if each.status == "LISTEN"}
print(json.dumps({
    "open": [port for address, port in listening if address not in ("127.0.0.1", "::1")],
    "with the key": bucket.top_sizes(),
    "without": [
        ask("http://127.0.0.1:8333/" + path, method=method).status
        for method, path in [("GET", "warcs"), ("GET", "warcs/a/a%20b%2Bc"), ("PUT", "warcs/b"), ("DELETE", "warcs")]
    ],
}))
"""


def test_of_the_archives_server_only_s3_can_be_reached_and_only_with_the_key(compose):
    if not (shutil.which("weed") and shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("needs SeaweedFS (`weed`) and nginx")
    services = compose["services"]
    assert not any("ports" in service for service in services.values())
    Path("nginx.conf").write_text(compose["configs"]["s3-gateway"]["content"].replace("$$", "$"))
    Path("caller.py").write_text(CALLER)
    Path("data").mkdir()
    key = " ".join(f"{name}={value}" for name, value in services["seaweedfs"]["environment"].items())
    sockets = "-filer.localSocket=filer.sock -s3.localSocket=s3.sock"  # Or they would be in the machine's /tmp.
    script = f"""
        ip link set lo up
        export {key}
        nginx -c "$PWD/nginx.conf" -e stderr -g 'daemon off; master_process off; pid {Path.cwd()}/nginx.pid;' &
        weed {shlex.join(services["seaweedfs"]["command"]).replace("/data", "data")} {sockets} >weed.log 2>&1 &
        {shlex.join(services["bucket"]["entrypoint"] + services["bucket"]["command"])} >bucket.log 2>&1
        python caller.py
    """
    done = in_namespace(script, "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
    assert json.loads(done.stdout) == {"open": [8333], "with the key": {"a b+c": 2_000_000}, "without": [403] * 4}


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
