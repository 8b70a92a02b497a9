"""`rorqual lab serve`: the synthetic web, until it is interrupted."""

import argparse
import contextlib
import dataclasses
import time

from rorqual.cli import common
from rorqual.cli.common.output import output
from rorqual.export.rows import to_json
from rorqual.lab import Hit, Lab, Spec
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.text import plural
from rorqual.store.output import drafts


def run(arguments: argparse.Namespace) -> int:
    if arguments.words:
        raise UsageError(f"`lab serve` takes only flags, not {arguments.words[0]!r}; see `rorqual lab --help`.")
    given = {each.name: getattr(arguments, each.name, None) for each in dataclasses.fields(Spec)}
    spec = dataclasses.replace(Spec(), **{name: value for name, value in given.items() if value is not None})
    for path in filter(None, (arguments.log, arguments.truth)):
        drafts.checked(path)
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(arguments.log.open("w", buffering=1)) if arguments.log else None

        def on_hit(hit: Hit) -> None:
            if log:
                log.write(to_json(dataclasses.asdict(hit)) + "\n")

        try:
            lab = stack.enter_context(Lab(spec, port=arguments.port, on_hit=on_hit))
        except (OSError, OverflowError) as error:
            raise RorqualError(f"Cannot open a port for each host: {error}; try another --port, or --named.") from None
        if arguments.truth:
            truth = {"seeds": lab.seeds, "pages": list(lab.pages()), "links": list(lab.links()), "broken": lab.broken()}
            with output(arguments.truth) as out:
                out.write(to_json(truth))
        print(to_json({"seeds": lab.seeds}) if arguments.json else "\n".join(lab.seeds), flush=True)
        common.say(f"Serving {plural(len(lab.seeds), 'host')}; Ctrl-C stops.")
        with contextlib.suppress(KeyboardInterrupt):
            time.sleep(min(arguments.max_time or 1e9, 1e9))
    return common.DONE
