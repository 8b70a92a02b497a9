"""Run with pywb's own Python: index ./crawl with wb-manager, serve it with wayback, and save each URL's replay."""

import gzip
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

tools = Path(sys.executable).parent
subprocess.run([tools / "wb-manager", "init", "test"], check=True)
subprocess.run([tools / "wb-manager", "add", "test", *Path("crawl/archive").iterdir()], check=True)
server = subprocess.Popen([tools / "wayback", "--bind", "127.0.0.1", "--port", "8090"])
try:
    for _ in range(300):
        try:
            urllib.request.urlopen("http://127.0.0.1:8090/").close()
            break
        except OSError:
            time.sleep(0.1)
    for number, url in enumerate(sys.argv[1:]):
        with urllib.request.urlopen(f"http://127.0.0.1:8090/test/2999id_/{url}") as response:
            body = response.read()
            is_gzip = response.headers["Content-Encoding"] == "gzip"
        Path(f"replayed-{number}").write_bytes(gzip.decompress(body) if is_gzip else body)
finally:
    server.terminate()
