"""`layerscope demo` in an empty workspace: when the dashboard and each result appear."""

import sys
import tempfile
import time
from pathlib import Path

from layerscope.jobs.demo import JOBS, start_demo
from layerscope.jobs.queue import Queue
from layerscope.store.workspace import Workspace
from tests.support.browser import serving
from tests.support.processes import COMMAND


def main(folder: Path) -> None:
    queue, start = Queue(Workspace.locate(folder)), time.perf_counter()
    command = (*COMMAND, "demo", "--no-browser", "--workspace", folder)
    with serving(*command, "--port") as server:
        print(f"Dashboard at {server.url}: {time.perf_counter() - start:.1f} s", flush=True)
        for job in JOBS:
            while (known := queue.get(job.id)) and not known.run:
                if not known.active:
                    sys.exit(known.message)
                time.sleep(1)
            print(f"{job.title}: {time.perf_counter() - start:.0f} s", flush=True)
    print(f"Jobs of a second start: {start_demo(queue)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
