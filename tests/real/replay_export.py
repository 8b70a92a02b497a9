"""Run with pywb's own Python: serve a WARC file with wayback, and print what it replays and lists for some URLs."""

import gzip
import json
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

ORIGIN = "http://127.0.0.1:8090"


def replayed(address, *post):
    """As for a client that knows no coding but gzip."""
    try:
        body, headers = (post[1].encode("latin-1"), {"Content-Type": post[0]}) if post else (None, {})
        response = urllib.request.urlopen(urllib.request.Request(f"{ORIGIN}/test/{address}", body, headers))
    except urllib.error.HTTPError as error:
        response = error
    with response:
        body = response.read()
    body = gzip.decompress(body) if response.headers["Content-Encoding"] == "gzip" else body
    return [response.status, response.headers.get_content_type(), body.decode("latin-1")]


file, *urls = sys.argv[1:]
tools = Path(sys.executable).parent
subprocess.run([tools / "wb-manager", "init", "test"], check=True, stdout=sys.stderr)
subprocess.run([tools / "wb-manager", "add", "test", file], check=True, stdout=sys.stderr)
server = subprocess.Popen([tools / "wayback", "--bind", "127.0.0.1", "--port", "8090"], stdout=sys.stderr)
try:
    for _ in range(600):
        try:
            urllib.request.urlopen(ORIGIN).close()
            break
        except OSError:
            time.sleep(0.1)
    if urls[0].endswith(".json"):  # A list of POSTs, each a URL, a media type and a body.
        print(json.dumps([replayed(f"2999id_/{url}", *post) for url, *post in json.loads(Path(urls[0]).read_text())]))
        sys.exit()
    print(json.dumps({url: [replayed(f"{when}/{url}") for when in ("1999id_", "2999id_", "2999mp_")] for url in urls}))
finally:
    server.terminate()
