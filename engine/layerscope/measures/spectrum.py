"""The linear counterpart of the intrinsic dimension."""

from layerscope.measures.entry import Measure

MEASURES = [
    Measure(
        "pca_dimension",
        "PCA dimension",
        "The participation ratio of the covariance's eigenvalues: how many straight directions "
        "the variance is spread over.",
        lambda layer: None if layer.coincide else layer.moments.participation_ratio(),
    )
]
