"""The built-in example: two profiles and two state runs on State of the Union sentences."""

from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile, States

_SAMPLE = {"limit": 1500}
_PROFILE = _SAMPLE | {"label": "era"}
_BERT = "bert-base-uncased"

JOBS = [
    Job("Demo: curves of MiniLM", Profile("minilm", "sotu", options=_PROFILE)),
    Job("Demo: curves of DistilGPT-2", Profile("distilgpt2", "sotu", options=_PROFILE)),
    Job("Demo: BERT's states at layer 0", States(_BERT, "sotu", options=_SAMPLE | {"layer": 0})),
    Job("Demo: BERT's states at the last layer", States(_BERT, "sotu", options=_SAMPLE)),
]


def start_demo(queue: Queue) -> int:
    """Queue what the workspace lacks. Returns how many jobs that is."""
    runs = queue.workspace.run_paths()
    missing = [job for job in JOBS if not ((known := queue.get(job.id)) and known.run in runs)]
    for job in missing:
        queue.submit(job)
    return len(missing)
