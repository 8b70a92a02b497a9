"""Workers that a Ray cluster places and restarts. Each is what `rorqual worker` runs, and Ray knows no more of them."""

import logging
import os
import socket
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from rorqual.engine.job import Job
from rorqual.engine.supervisor.local_pool import pickled
from rorqual.model.errors import RorqualError
from rorqual.model.extras import extra
from rorqual.policy.addresses import check_loopback_only

_PASSED_ON = ("PG", "AWS_", "RORQUAL_")


def connect(address: str) -> Any:
    """Join the Ray cluster, before anything is written. A program that has joined one keeps it."""
    with extra("ray", "--ray"):
        import ray  # noqa: PLC0415

    if not ray.is_initialized():
        _check_reachable(address)
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise RorqualError(f"Cannot join the Ray cluster at {address}: {str(error).splitlines()[0]}") from None
    return ray


class RayPool:
    def __init__(self, ray: Any, job: Job, work: Callable[[bytes, dict[str, str]], None]) -> None:
        self._ray = ray
        self.workers = set[int]()
        count = job.settings.workers
        # As an argument, since a runtime environment is shown on Ray's dashboard.
        credentials = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
        task = ray.remote(num_cpus=1, max_retries=-1, max_calls=1, scheduling_strategy="SPREAD")(work)
        count = int(ray.cluster_resources().get("CPU", 1)) if count is None else count
        self._tasks = [task.remote(pickled(job), credentials) for _ in range(count)]

    def tend(self) -> None:
        ended, self._tasks = self._ray.wait(self._tasks, timeout=0)
        try:
            self._ray.get(ended)
        except self._ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", None) or error).strip().splitlines()[-1]
            raise RorqualError(f"A worker on Ray could not run: {cause}") from None

    def stop(self) -> None:
        """They see for themselves that the call has ended."""

    def kill(self) -> None:
        for task in self._tasks:
            self._ray.cancel(task, force=True)


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host = parts.hostname or ""
        port = parts.port or (10001 if parts.scheme else 6379)
        check_loopback_only(host)
        socket.create_connection((host, port), timeout=5).close()
    except (OSError, ValueError) as error:
        raise RorqualError(
            f"Cannot reach the Ray cluster at {address}: {error}; start one with `ray start --head`."
        ) from None
