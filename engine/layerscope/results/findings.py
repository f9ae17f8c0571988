"""What a run shows at a glance: a picture, one sentence, and the view that holds the evidence."""

from dataclasses import dataclass

import msgspec

from layerscope.analysis.states.verdicts import suggested_layer
from layerscope.results import comparison
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Stored
from layerscope.results.states.run import StatesRun
from layerscope.store.workspace import gallery_folder

FINDINGS = "findings.json"  # in the gallery, whose builder computes them so that Home need not


@dataclass(frozen=True)
class Finding:
    title: str
    sentence: str
    picture: str  # SVG
    page: str
    choices: dict[str, str]


def findings() -> list[Finding]:
    file = gallery_folder() / FINDINGS
    return msgspec.json.decode(file.read_bytes(), type=list[Finding]) if file.exists() else []


def leading(entry: Stored) -> Stored:
    """The run that speaks for a series: its states that tell tags best, or its last real model.

    Without tags, it is the layer nearest the middle.
    """

    def rank(run: Stored) -> tuple[float, float]:
        if not isinstance(run, StatesRun):
            return isinstance(run, ProfileRun) and not comparison.is_control(run), 0
        accuracy = sum(each["accuracy"] or 0 for each in run.record.scores.grounding.values())
        return accuracy, -abs((run.layer or 0) - suggested_layer(run.record.depth or 0))

    return max(reversed(entry.runs), key=rank, default=entry)
