"""Nobody has to ask for a profile's maps and groups."""

from layerscope.jobs.queue import Job
from layerscope.jobs.requests import Islands
from layerscope.results.profile import islands
from layerscope.results.profile.stored import StoredProfile
from layerscope.results.run import Run


def islands_job(run: Run) -> Job | None:
    """The job that makes them, if this run has yet to get them."""
    if isinstance(run, StoredProfile) and islands.has_graph(run) and not islands.is_ready(run):
        return Job(f"Maps and groups: {run.name}", Islands(run.id))
    return None
