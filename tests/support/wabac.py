"""wabac.js, the engine of ReplayWeb.page, as a judge of our exports."""

import os
from pathlib import Path

from rorqual.lab import Reply

WABAC_SW = os.environ.get("WABAC_SW")
WITHOUT_WABAC = "set WABAC_SW to dist/sw.js of the npm package @webrecorder/wabac"

LOAD = """async name => {
    await navigator.serviceWorker.register("sw.js");
    const worker = (await navigator.serviceWorker.ready).active;
    if (!navigator.serviceWorker.controller)
        await new Promise(done => navigator.serviceWorker.addEventListener("controllerchange", done));
    await new Promise((done, fail) => {
        navigator.serviceWorker.onmessage = ({data}) => data.error ? fail(data.error) : data.msg_type == "collAdded" && done();
        worker.postMessage({msg_type: "addColl", name: "test", file: {sourceUrl: location.origin + "/" + name}});
    });
}"""


def in_ranges(content):
    def answer(request):
        first, _, last = request.headers.get("range", "").removeprefix("bytes=").partition("-")
        if not first:
            return Reply(content, content_type="application/octet-stream")
        part = content[int(first) : int(last or len(content)) + 1]
        headers = {"Content-Range": f"bytes {first}-{int(first) + len(part) - 1}/{len(content)}"}
        return Reply(part, status=206, content_type="application/octet-stream", headers=headers)

    return answer


def load_in_wabac(tab, serve, file):
    """The tab then finds the file's captures under /w/test/."""
    worker = Reply(Path(WABAC_SW).read_bytes(), content_type="text/javascript")
    viewer = serve({"/": "<title>Viewer</title>", "/sw.js": worker, f"/{file.name}": in_ranges(file.read_bytes())})
    tab.goto(viewer.url)
    tab.evaluate(LOAD, file.name)
