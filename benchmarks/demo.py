"""`layerscope demo` in an empty workspace: when the dashboard and each result appear."""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from layerscope.jobs.demo import JOBS, start_demo
from layerscope.jobs.queue import Queue
from layerscope.store.workspace import Workspace
from tests.support.browser import serving
from tests.support.processes import COMMAND, stop_workers, wait_for


def main(folder: Path) -> None:
    queue, start = Queue(Workspace.locate(folder)), time.perf_counter()
    command = (*COMMAND, "demo", "--no-browser", "--workspace", folder)
    with serving(*command, "--port") as server:
        print(f"Dashboard at {server.url}: {time.perf_counter() - start:.1f} s", flush=True)
        (worker,) = psutil.Process(server.pid).children()

        def say(result: str) -> None:
            spent, used = time.perf_counter() - start, sum(worker.cpu_times()[:2])
            print(f"{result}: {spent:.0f} s, {used:.0f} s of the processor", flush=True)

        for job in JOBS:
            while (known := queue.get(job.id)) and not known.run:
                if not known.active:
                    sys.exit(known.message)
                time.sleep(1)
            say(job.title)
        wait_for(lambda: not any(job.active for job in queue.jobs()), 600, pause=1)
        say("All, with the maps and groups")
    print(f"Jobs of a second start: {start_demo(queue)}")
    stop_workers(queue.workspace.root)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
