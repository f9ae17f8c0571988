"""What bounds work that is mostly matrix products: this machine's best rate for them."""

from collections.abc import Callable

import torch
from torch.profiler import ProfilerActivity, profile

from benchmarks.timing import race, seconds
from layerscope.models.products import FastProducts

_PRODUCTS = ("aten::addmm", "aten::mm", "mkldnn::_linear_pointwise")


@torch.no_grad()
def best_rate() -> float:
    """FLOP/s in float32, at a shape of BERT's, by the quicker of torch's route and ours."""
    x, layer, products = torch.randn(1024, 768), torch.nn.Linear(768, 3072), FastProducts()

    def ours() -> None:
        with products:
            layer(x)

    return 2 * x.numel() * layer.out_features / min(race(lambda: layer(x), ours, rounds=15))


def share_in_products(work: Callable[[], object]) -> float:
    """On one thread, since the profiler sees no other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        whole = seconds(work)
    torch.set_num_threads(threads)
    products = (each for each in profiler.key_averages() if each.key in _PRODUCTS)
    return float(sum(each.self_cpu_time_total for each in products)) / 1e6 / whole
