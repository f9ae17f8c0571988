"""New runs and series."""

from typing import Any

from layerscope.api.additions import add_measures
from layerscope.options import (
    ConditionsOptions,
    Each,
    GeometryOptions,
    Options,
    ProfileOptions,
    StatesOptions,
)
from layerscope.pipelines.profile import run as profiling
from layerscope.pipelines.profile.plan import plan_import
from layerscope.pipelines.runs.plan import Made
from layerscope.pipelines.states import run as inducing
from layerscope.results import library
from layerscope.results.profile import stored
from layerscope.results.profile.run import ProfileRun
from layerscope.results.run import with_remarks
from layerscope.results.series import Series


def profile(model: Any, data: Any, *, each: Each = None, **options: Any) -> Any:
    """Intrinsic dimension and neighbourhood overlap at every layer of `model` on `data`.

    `model` is a short name, hub id, folder, fair-esm file or (model, tokenizer) pair. `data` is
    a path, a built-in name, a list of strings or a DataFrame. `options` are the fields of
    `ProfileOptions`: the flags of `layerscope profile`, with underscores.

    The result is a run. With a list of models, or `each={"pool": ["mean", "cls"]}`, a series.
    """
    chosen = ProfileOptions.of(options)
    return _measured(profiling.carry_out(profiling.planned(model, data, chosen, each)), chosen)


def import_arrays(arrays: Any, items: Any = None, **options: Any) -> ProfileRun:
    """The same measures for vectors computed elsewhere.

    `arrays` is a file of vectors or an array, layers x items x width. `items` is a table
    with a row for each item. `options` are the fields of `GeometryOptions`.
    """
    chosen = GeometryOptions.of(options)
    return _measured(profiling.carry_out(plan_import(arrays, items, chosen)), chosen)


def induce_states(model: Any, data: Any, *, each: Each = None, **options: Any) -> Any:
    """Train a CRF-VAE on one layer's token vectors, and decode, count and ground its states.

    `model`, `data` and `each` are as for `profile`, and so the result is a run or a series.
    `options` are the fields of `StatesOptions`: the flags of `layerscope states`, with underscores.
    `layer="all"`, or a list of layers, gives a series that follows the tokens through depth.
    """
    if isinstance(layers := options.get("layer"), list | tuple | range):
        options["layer"] = ",".join(map(str, layers))
    chosen = StatesOptions.of(options)
    return _opened(inducing.carry_out(inducing.planned(model, data, chosen, each)), chosen)


def induce_conditions(model: Any, data: Any, **options: Any) -> Series:
    """States under each of the paper's conditions. `options` are those of `ConditionsOptions`."""
    chosen = ConditionsOptions.of(options)
    return _opened(inducing.carry_out(inducing.plan_conditions(model, data, chosen)), chosen)


def _measured(made: Made, options: GeometryOptions) -> Any:
    """A run that was found may be older than some measures."""
    for run in _opened(made, options).runs:
        if stored.vectors(run).complete():
            add_measures(run, options)
    return _opened(made, options)


def _opened(made: Made, options: Options) -> Any:
    return with_remarks(library.load(made.id, options.workspace), made.remarks)
