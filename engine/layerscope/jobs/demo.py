"""The built-in example: two profiles and two state runs on State of the Union sentences."""

from layerscope.jobs.queue import Job, Queue

_SENTENCES = 1500
_PROFILE = {"label": "era", "limit": _SENTENCES}
_STATES = {"limit": _SENTENCES}

JOBS = [
    Job("Demo: curves of MiniLM", "profile", ["minilm", "sotu"], _PROFILE),
    Job("Demo: curves of DistilGPT-2", "profile", ["distilgpt2", "sotu"], _PROFILE),
    Job(
        "Demo: BERT's states at layer 0",
        "states",
        ["bert-base-uncased", "sotu"],
        _STATES | {"layer": 0},
    ),
    Job("Demo: BERT's states at the last layer", "states", ["bert-base-uncased", "sotu"], _STATES),
]


def start_demo(queue: Queue) -> int:
    """Queue what the workspace lacks. Returns how many jobs that is."""
    runs = queue.workspace.run_paths()
    missing = [job for job in JOBS if not ((known := queue.get(job.id)) and known.run in runs)]
    for job in missing:
        queue.submit(job)
    return len(missing)
