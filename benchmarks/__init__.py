"""Each module prints figures that the docs quote. `make bench` runs those of speed."""

import layerscope  # noqa: F401  # it sets how threads wait, which must come before torch
