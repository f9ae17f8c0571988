"""The built-in example, on State of the Union sentences: what the gallery shows, with the vectors
and models that t-SNE, search and typed sentences need."""

from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile, States
from layerscope.results.library import all_series

_CONTROLLED = {"limit": 1000, "each": {"shuffle": [False, True]}}
_WORDS = {"unit": "word", "limit": 800, "label": "word"}

JOBS = [
    Job("Demo: MiniLM and its shuffled control", Profile("minilm", "sotu", options=_CONTROLLED)),
    Job("Demo: MiniLM's words in context", Profile("minilm", "sotu", options=_WORDS)),
    Job(
        "Demo: DistilGPT-2's states",
        States("distilgpt2", "sotu", options={"limit": 600, "layer": 3}),
    ),
    Job(
        "Demo: MiniLM's states by layer",
        States("minilm", "sotu", options={"limit": 450, "layer": "all"}),
    ),
]


def _made(queue: Queue) -> dict[str, str]:
    """By job, the run or series that it made, if that is still there."""
    there = queue.workspace.run_paths()
    known = filter(None, (queue.get(job.id) for job in JOBS))
    return {job.id: job.run for job in known if job.run and job.run in there}


def demo_runs(queue: Queue) -> set[str]:
    """The ids of its runs, with those in a series."""
    made = set(_made(queue).values())
    series = all_series(queue.workspace.root) if made else []
    return made | {run.id for each in series if each.id in made for run in each.runs}


def start_demo(queue: Queue) -> int:
    """Queue what the workspace lacks. Returns how many jobs that is."""
    missing = [job for job in JOBS if job.id not in _made(queue)]
    for job in missing:
        queue.submit(job)
    return len(missing)
