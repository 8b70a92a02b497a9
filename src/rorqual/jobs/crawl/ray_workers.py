"""Running a crawl's workers as the tasks of a Ray cluster."""

import dataclasses
import os
import pickle
import tempfile
from collections.abc import Callable

from rorqual.engine.job import Job
from rorqual.engine.supervisor import ray_pool
from rorqual.engine.supervisor.loop import WorkerPool
from rorqual.jobs.crawl.joining import supervise
from rorqual.store.storage import Storage


def connect(address: str) -> Callable[[Job], WorkerPool]:
    """Connects at once, so that a wrong address leaves no collection behind. The pool is made when there is a job."""
    ray = ray_pool.connect(address)
    return lambda job: ray_pool.RayPool(ray, job, work_on_ray)


def work_on_ray(pickled_job: bytes, environment: dict[str, str]) -> None:
    """One task. Unlike `rorqual worker` it is sent the whole job, with credentials, rules and readers."""
    os.environ.update(environment)
    job: Job = pickle.loads(pickled_job)
    job = dataclasses.replace(job, settings=dataclasses.replace(job.settings, workers=1))
    with tempfile.TemporaryDirectory(prefix="rorqual-") as folder:
        job = dataclasses.replace(job, location=job.location._replace(directory=folder))
        with Storage(job.location) as storage:
            call = storage.catalog.calls.last()
        if call and call.id == job.call and not call.stop_reason:
            supervise(job.location, call, lambda _: job, None, {})
