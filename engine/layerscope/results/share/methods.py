"""A methods paragraph for a run, from what it stores."""

from layerscope.analysis.curves.trust import scales_used
from layerscope.errors import counted
from layerscope.measures import registry
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import Run
from layerscope.results.share.captions import truncation
from layerscope.results.states.run import StatesRun
from layerscope.store.manifest import ModelFacts, StatesManifest

_TAPS = {"norm": "after the first normalisation of each block", "output": "at each block's input"}
_POOLS = {
    "mean": "averaged over each item's own tokens",
    "cls": "taken at the leading token",
    "last": "taken at each item's last token",
}
_WORD_POOLS = {
    "mean": "averaged over each word's pieces",
    "last": "taken at each word's last piece",
}
_CONTROLS = {
    "positional": "the position embeddings",
    "random": "fixed Gaussian vectors with the mean and variance of the last layer",
}


def methods(run: Run) -> str:
    assert isinstance(run, ProfileRun | StatesRun)
    record = run.record
    body = _profile(run) if isinstance(run, ProfileRun) else _states(run.record)
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    if cut := truncation(run):
        body += f" Truncation: {' and '.join(cut)}."
    return f"{body} Seed {record.options.seed}; device {record.device}; {versions}."


def _model(model: ModelFacts) -> str:
    weights = f"revision {model.revision[:8]}" if model.untrained_seed is None else "untrained"
    facts = [weights, model.dtype]
    if model.chat:
        facts.append("with its chat template")
    if model.window:
        facts.append(f"one random window of {model.window} tokens from each item")
    return f"{model.name} ({', '.join(facts)})"


def _profile(run: ProfileRun) -> str:
    record, options, data = run.record, run.record.options, run.record.data
    nouns = record.nouns
    source = f"Vectors of {data.items:,} items were imported from {data.name}."
    if record.model and record.tap and record.pool:
        items, pooled = f"{data.items:,} items of {data.name}", _POOLS.get(record.pool)
        if record.embedding:
            pooled = (
                f"pooled as the model does ({record.pool}, with special tokens); the last layer is "
                f"its own embedding ({', '.join(record.embedding)})"
            )
        if options.unit == "word":
            items = f"The {nouns.sentence}s around {data.items:,} {nouns.word}s of {data.name}"
            pooled = _WORD_POOLS[record.pool]
        if record.huge:
            pooled = (
                f"{pooled}, without tokens over 5 times as long as their item's median, or a first "
                "position that is so at any layer"
            )
        source = (
            f"{items}{', each in a random order,' if options.shuffle else ''} were passed "
            f"through {_model(record.model)}. Vectors were read {_TAPS[record.tap]} and at the "
            f"model's output, and {pooled}."
        )
    labels = f", and with the labels '{record.label}'" if record.label else ""
    if options.exclude_same and record.label:
        labels += f", ignoring neighbours of the same '{options.exclude_same}'"
    if record.repeated and record.label:
        labels += f", where an item's copies ({record.repeated:,} in all) are not its neighbours"
    sampled = ""
    if options.queries and options.queries < data.items:
        sampled = (
            f" Both use a seeded sample of {options.queries:,} queries, searched among all items."
        )
    held = set(run.table("layers")) & set(run.curves.dropna(axis=1, how="all"))
    held |= {"properties"} if options.property else set()
    others = [
        f" {each.title} is {each.meaning[0].lower()}{each.meaning[1:]}"
        for each in registry().values()
        if each.is_curve and each.name in held - {"id"}
    ]
    return (
        f"{source} The intrinsic dimension is the TwoNN estimate on the lowest "
        f"{options.kept_fraction:.0%} of distance ratios, with "
        f"{'copies and near-copies' if options.dedupe else 'copies'} counted once, "
        f"{scales_used(run.table('scales'))}. Neighbourhood overlap (Valeriani et al. 2023) uses "
        f"the {options.k} exact Euclidean neighbours, between successive layers{labels}."
        + sampled
        + "".join(others)
    )


def _states(record: StatesManifest) -> str:
    assert record.model
    recipe, tokens, options = record.recipe, record.tokens, record.options
    vectors = _CONTROLS.get(options.control, f"layer {record.layer}")
    start = (
        "Vectors were centred and scaled to unit length, and states started from spherical k-means."
        if recipe["spherical"]
        else "States started from small random values."
    )
    if record.chained_from is not None:
        start = (
            "Vectors were centred and scaled to unit length, and each state started from the mean "
            f"of the tokens that it held at layer {record.chained_from}, plus part of its offset "
            "from their mean there, after some states were split and merged."
        )
    if record.centred_apart:
        start += " Vectors many times longer than most were centred on their own mean."
    if record.numbered_after is not None:
        start += f" States were numbered to match those of layer {record.numbered_after}."
    if recipe.get("tempering"):
        start += f" A token weighed its piece's count to the power -{recipe['tempering']:g}."
    classes = f" and {recipe['classes']:,} classes of others" if recipe.get("classes") else ""
    if classes and recipe.get("ending"):
        classes += " (by their vectors and last letters)"
    if recipe.get("by_word") and record.data.kind == "text":
        start += " The decoder predicted each piece together with its word."
    tags = f" Tags are {record.tags}, and never enter the loss." if record.tags else ""
    best = "number of aligned states" if options.select == "aligned" else "objective"
    return (
        f"{record.states:,} latent states were induced with a CRF-VAE (Fu and Lapata 2022) "
        f"from {vectors} of {_model(record.model)}, on {tokens.train:,} training and "
        f"{tokens.validation:,} validation {record.nouns.piece}s of {record.data.name}. {start} "
        f"Training ran for {counted(recipe['epochs'], 'epoch')} with kappa {recipe['kappa']:g}, "
        f"gamma {recipe['gamma']:g}, lambda {recipe['prior_weight']:g}, beta {recipe['beta']:g}, "
        f"K1 {recipe['candidates']}, K2 {recipe['samples']} and a decoder vocabulary of at most "
        f"{recipe['vocabulary']:,} pieces{classes}; the epoch with the best validation "
        f"{best} was kept and decoded by Viterbi.{tags}"
    )
