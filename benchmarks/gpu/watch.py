"""Sees where the heavy arithmetic really runs, whatever device was asked for."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

_HEAVY = re.compile(r"mm_?$|matmul|linear|einsum|conv(olution|\dd)|attention|cdist|topk")
_TRIVIAL = 256  # elements; a 2 x 2 rotation of a map may stay on the CPU

Seen = Counter[tuple[str, str]]  # (device type, operation) -> calls


class _Watch(TorchDispatchMode):
    def __init__(self, seen: Seen) -> None:
        super().__init__()
        self.seen = seen

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if _HEAVY.search(name := func.overloadpacket.__name__):
            large = (x for x in args if isinstance(x, Tensor) and x.numel() > _TRIVIAL)
            self.seen.update({(x.device.type, name) for x in large})
        return func(*args, **kwargs or {})


@contextmanager
def watching() -> Iterator[Seen]:
    seen: Seen = Counter()
    with ExitStack() as stack:
        if find_spec("faiss"):
            import faiss

            search = faiss.IndexFlatL2.search  # an index on a GPU is of another class

            def counted(*args: Any) -> Any:
                seen["cpu", "faiss"] += 1
                return search(*args)

            stack.enter_context(patch.object(faiss.IndexFlatL2, "search", counted))
        stack.enter_context(_Watch(seen))
        yield seen


def fallen_back(seen: Seen, device_type: str) -> list[str]:
    """The operations that ran elsewhere."""
    return sorted({name for place, name in seen if place != device_type})
