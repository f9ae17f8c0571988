"""A methods paragraph for a run, from its manifest alone."""

from typing import Any

_TAPS = {"norm": "after the first normalisation of each block", "output": "at each block's input"}
_POOLS = {
    "mean": "averaged over each item's own tokens",
    "cls": "taken at the leading token",
    "last": "taken at each item's last token",
}
_CONTROLS = {
    "positional": "the position embeddings",
    "random": "fixed Gaussian vectors with the mean and variance of the last layer",
}


def methods(manifest: dict[str, Any]) -> str:
    body = _profile(manifest) if manifest["kind"] == "profile" else _states(manifest)
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    return f"{body} Seed {manifest['options']['seed']}; device {manifest['device']}; {versions}."


def _model(manifest: dict[str, Any]) -> str:
    model = manifest["model"]
    weights = (
        f"revision {model['revision'][:8]}" if model["untrained_seed"] is None else "untrained"
    )
    return f"{model['name']} ({weights}, {model['dtype']})"


def _profile(manifest: dict[str, Any]) -> str:
    data, options = manifest["data"], manifest["options"]
    source = f"Vectors of {data['items']:,} items were imported from {data['name']}."
    if manifest["model"]:
        source = (
            f"{data['items']:,} items of {data['name']} were passed through {_model(manifest)}. "
            f"Vectors were read {_TAPS[manifest['tap']]} and at the model's output, and "
            f"{_POOLS[manifest['pool']]}."
        )
    labels = f", and with the labels '{manifest['label']}'" if manifest["label"] else ""
    excluded = options["exclude_same"] and manifest["label"]
    return (
        f"{source} The intrinsic dimension is the TwoNN estimate on the lowest "
        f"{options['kept_fraction']:.0%} of distance ratios, with "
        f"{'copies and near-copies' if options['dedupe'] else 'copies'} counted once, averaged "
        "over random splits into 1, 2, 4 and 8 parts of at least 100 points. Neighbourhood "
        f"overlap (Valeriani et al. 2023) uses the {options['k']} exact Euclidean neighbours, "
        f"between successive layers{labels}"
        + (f", ignoring neighbours of the same '{options['exclude_same']}'." if excluded else ".")
    )


def _states(manifest: dict[str, Any]) -> str:
    recipe, tokens, options = manifest["recipe"], manifest["tokens"], manifest["options"]
    vectors = _CONTROLS.get(options["control"], f"layer {manifest['layer']}")
    start = (
        "Vectors were centred and scaled to unit length, and states started from spherical k-means."
        if recipe["spherical"]
        else "States started from small random values."
    )
    tags = f" Tags are {manifest['tags']}, and never enter the loss." if manifest["tags"] else ""
    best = "number of aligned states" if options["select"] == "aligned" else "objective"
    return (
        f"{manifest['states']:,} latent states were induced with a CRF-VAE (Fu and Lapata 2022) "
        f"from {vectors} of {_model(manifest)}, on {tokens['train']:,} training and "
        f"{tokens['validation']:,} validation word pieces of {manifest['data']['name']}. {start} "
        f"Training ran for {recipe['epochs']} epochs with kappa {recipe['kappa']:g}, gamma "
        f"{recipe['gamma']:g}, lambda {recipe['prior_weight']:g}, beta {recipe['beta']:g}, K1 "
        f"{recipe['candidates']}, K2 {recipe['samples']} and a decoder vocabulary of at most "
        f"{recipe['vocabulary']:,} pieces; the epoch with the best validation "
        f"{best} was kept and decoded by Viterbi.{tags}"
    )
