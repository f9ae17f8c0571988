"""The scorecard in plain words: whether a run's states are any good, and what to change if not."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from layerscope.errors import listing

if TYPE_CHECKING:
    from layerscope.store.manifest import Figures, Scores, StatesManifest

Grade = Literal["good", "fair", "poor", "unknown"]

_NOISE = 0.01  # in an accuracy; two seeds differ by up to half of it
_COLLAPSED = 0.25  # of the states
_CATCH_ALL = (0.015, 0.05)  # good up to the first, and poor above the second
_ONE_WORD = (0.35, 0.5)
_ADDED_BITS = (0.02, 0.1)  # poor below the first, and good from the second
_STEERS = (0.1, 0.5)  # above the control: poor below the first, and good from the second
_MATCHED = (0.3, 0.6)  # poor below the first, and good from the second


class Verdict(NamedTuple):
    question: str
    grade: Grade
    finding: str
    advice: str = ""


def suggested_layer(depth: int) -> int:
    """The last layers turn to the model's own task, and the first ones know little context."""
    return (depth + 1) // 2


def accuracies(figures: Figures) -> dict[str, float]:
    """For each tag set: on tagged words, or on all words where that figure is null."""
    found = {
        tags: own["accuracy" if own.get("accuracy_tagged") is None else "accuracy_tagged"]
        for tags, own in figures.items()
    }
    return {tags: value for tags, value in found.items() if value is not None}


def _against(scores: Scores, baseline: Figures) -> tuple[list[str], list[str], dict[str, str]]:
    """The tag sets where the states are above a baseline, those below, and each one in words."""
    ours, theirs = accuracies(scores.grounding), accuracies(baseline)
    gaps = {tags: ours[tags] - theirs[tags] for tags in ours if tags in theirs}
    return (
        [tags for tags, gap in gaps.items() if gap > _NOISE],
        [tags for tags, gap in gaps.items() if gap < -_NOISE],
        {tags: f"{tags} {ours[tags]:.2f} against {theirs[tags]:.2f}" for tags in gaps},
    )


def _remedy(run: StatesManifest) -> str:
    if run.layer is None or run.is_control:
        return "That is expected of a control."
    more = (
        f"{run.states:,} states cannot each keep to one kind of word, so use more text "
        "or more --states"
        if run.data.kind == "text"
        else "Use more proteins, or another --layer"
    )
    if run.layer == 0:
        return run.nouns.say(
            "Layer 0 knows no context, so its states can only merge words. Use a later --layer."
        )
    if run.depth and run.data.kind == "text" and run.layer >= max(2, 0.8 * run.depth):
        better = suggested_layer(run.depth)
        return f"The last layers are often the worst: try --layer {better}. {more}."
    return f"{more}."


def warnings(run: StatesManifest, scores: Scores) -> list[str]:
    """A note, if the states of a trained model's layer say less about a tag than the word does."""
    _, below, said = _against(scores, scores.baselines.word)
    if not below or run.is_control:
        return []
    figures = "; ".join(said[tags] for tags in below)
    return [f"The states are below the word baseline ({figures}). {_remedy(run)}"]


def _compared(question: str, scores: Scores, baseline: Figures, name: str) -> Verdict:
    above, below, said = _against(scores, baseline)
    if not said:
        advice = "Give tagged data, --spacy or --tags-from, or ground the run on a tagged corpus."
        return Verdict(question, "unknown", "There are no tags to score them on.", advice)
    figures = f"Their accuracy beside {name}: {'; '.join(said.values())}."
    if len(above) == len(said):
        return Verdict(question, "good", f"Yes. {figures}")
    if len(below) == len(said):
        return Verdict(question, "poor", f"No. {figures}")
    level = [tags for tags in said if tags not in above + below]
    sides = {"better": above, f"level (within {_NOISE})": level, "worse": below}
    lead = "; ".join(f"{side} for {listing(tags)}" for side, tags in sides.items() if tags)
    return Verdict(
        question, "poor" if below and not above else "fair", f"They are {lead}. {figures}"
    )


def beyond_the_word(run: StatesManifest, scores: Scores) -> Verdict:
    question = f"Do the states know more than the {run.nouns.word} alone?"
    found = _compared(
        question, scores, scores.baselines.word, f"the {run.nouns.word}'s commonest tag"
    )
    return found._replace(advice=_remedy(run)) if found.grade in ("fair", "poor") else found


def beyond_kmeans(run: StatesManifest, scores: Scores) -> Verdict:
    found = _compared("Did training beat k-means?", scores, scores.baselines.kmeans, "k-means")
    if found.grade == "unknown" or _against(scores, scores.baselines.kmeans)[0]:
        return found  # training did better somewhere, so neither advice would be true
    advice = (
        "Use --recipe balanced."
        if run.options.recipe == "paper"
        else "What the states show is then the layer's own clustering, and no merit of the CRF-VAE."
    )
    return found._replace(advice=advice)


def readable(run: StatesManifest, quality: Figures) -> Verdict | None:
    """Proteins have some twenty pieces, so neither figure says anything about them."""
    if run.data.kind != "text":
        return None
    question = "Are the word lists worth reading?"
    one_word, catch_all = quality["states"]["one_word"], quality["states"]["catch_all"]
    if one_word is None or catch_all is None:
        return Verdict(question, "unknown", "This copy of the run lacks the counts of rare words.")
    finding = (
        f"{one_word:.0%} of the states are one word, and {catch_all:.1%} of the tokens lie in "
        "catch-all states."
    )
    if one_word <= _ONE_WORD[0] and catch_all <= _CATCH_ALL[0]:
        return Verdict(question, "good", f"Yes. {finding}")
    if run.options.recipe != "balanced":
        advice = "Use --recipe balanced, which spends more states on rare words."
    elif catch_all > _CATCH_ALL[0]:
        advice = "More --states, or a higher --tempering, split the catch-all states."
    else:
        advice = "A later --layer, fewer --states or a higher --tempering give more classes."
    is_poor = one_word > _ONE_WORD[1] or catch_all > _CATCH_ALL[1]
    lead = "Many are not." if is_poor else "Mostly."
    return Verdict(question, "poor" if is_poor else "fair", f"{lead} {finding}", advice)


def in_use(run: StatesManifest) -> Verdict:
    question = "Are the states in use?"
    finding = f"{run.active_states:,} of {run.states:,} occur in the validation data."
    if run.active_states >= _COLLAPSED * run.states:
        return Verdict(question, "good", f"Yes. {finding}")
    advice = "Use --recipe balanced." if run.options.recipe == "paper" else "Use fewer --states."
    return Verdict(question, "poor", f"Few are. {finding}", advice)


def in_context(run: StatesManifest, figures: dict[str, float | None]) -> Verdict | None:
    bits, alone = figures["bits"], figures["bits_words_alone"]
    if bits is None or alone is None:
        return None
    question = f"Do the transitions say more than the {run.nouns.word}s?"
    finding = (
        f"A state tells {bits:.2f} bits about the next one, and {alone:.2f} once the states are "
        f"shuffled among the tokens of each {run.nouns.word}."
    )
    if bits - alone >= _ADDED_BITS[1]:
        return Verdict(question, "good", finding)
    grade: Grade = "fair" if bits - alone >= _ADDED_BITS[0] else "poor"
    return Verdict(question, grade, finding, _remedy(run))


def faithful(run: StatesManifest, quality: Figures) -> Verdict | None:
    """Only a causal language model has a loss to recover."""
    ours, word, kmeans = (quality[each]["loss_recovered"] for each in ("states", "word", "kmeans"))
    if ours is None or word is None or kmeans is None:
        return None
    question = "Can the model go on from the states?"
    finding = (
        f"With each vector replaced by its state's mean, it recovers {ours:.0%} of its loss; "
        f"{kmeans:.0%} with k-means, and {word:.0%} with each {run.nouns.word}'s own mean."
    )
    if ours > word + _NOISE:
        return Verdict(question, "good", finding)
    advice = run.nouns.say(
        "More --states keep more. In early layers, the word itself is most of what there is."
    )
    return Verdict(question, "fair" if ours >= 0.5 else "poor", finding, advice)


def steers(quality: Figures) -> Verdict | None:
    """Only a causal language model has predictions to steer towards."""
    ours, kmeans, random = (quality[each]["steering"] for each in ("states", "kmeans", "random"))
    if ours is None or kmeans is None or random is None:
        return None
    question = "Does the model use the states?"
    finding = (
        f"Given another state's mean, a token makes it predict most like that state in {ours:.0%} "
        f"of swaps; {kmeans:.0%} with k-means, and {random:.0%} after a random step of the same "
        "length."
    )
    if ours - random >= _STEERS[1]:
        return Verdict(question, "good", finding)
    advice = "A later --layer steers more, partly because less of the model is left to disagree."
    return Verdict(question, "fair" if ours - random >= _STEERS[0] else "poor", finding, advice)


def recurring(stability: dict[str, float] | None) -> Verdict:
    question = "Do the states recur with another seed?"
    if stability is None:
        advice = "Repeat the run with --each seed=0,1,2."
        return Verdict(question, "unknown", "There is only this seed.", advice)
    matched = stability["matched"]
    finding = (
        f"{matched:.0%} of the tokens lie in a state that every other seed finds too. The "
        f"adjusted mutual information between seeds is {stability['ami']:.2f}."
    )
    if matched >= _MATCHED[1]:
        return Verdict(question, "good", f"Most do. {finding}")
    advice = "Before you report a state, see that it recurs."
    if matched >= _MATCHED[0]:
        return Verdict(question, "fair", f"Some do. {finding}", advice)
    return Verdict(question, "poor", f"Few do. {finding}", advice)
