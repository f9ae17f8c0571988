"""Images to model inputs, by the model's own image processor."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image

from layerscope.errors import InputError
from layerscope.models.encoders import Batch, Encoded, Encoder


class ImageEncoder(Encoder):
    kind = "image"

    def __init__(self, processor: Any, config: Any) -> None:
        self.processor, self.config = processor, config
        self.length = self.probe().real.shape[1]

    def encode(self, items: Sequence[Any]) -> list[Encoded]:
        return [Encoded(item, self.length, real=[0]) for item in items]

    def collate(self, items: Sequence[Encoded]) -> Batch:
        return self._prepare([item.inputs.open() for item in items])

    def probe(self) -> Batch:
        return self._prepare([Image.new("RGB", (64, 64), colour) for colour in ("navy", "gold")])

    def _prepare(self, images: list[Image.Image]) -> Batch:
        with torch.device("cpu"):
            inputs = self.processor(images, return_tensors="pt")
        if "input_ids" in inputs:  # iGPT: a start token, then all pixels but the last
            ids = inputs["input_ids"].roll(1, dims=1)
            ids[:, 0] = self.config.vocab_size - 1
            return Batch({"input_ids": ids}, torch.ones_like(ids[:, 1:], dtype=torch.bool))
        pixels, patch = inputs.get("pixel_values"), getattr(self.config, "patch_size", None)
        mask = inputs.get("pixel_attention_mask")
        if mask is not None and pixels.dim() == 3:  # NaFlex: flat, padded patches [B, T, pixels]
            return Batch(dict(inputs), mask.bool())
        if pixels is None or pixels.dim() != 4 or not isinstance(patch, int):  # [B, 3, H, W]
            raise InputError(
                f"A {self.config.model_type} model does not read an image as one grid of square "
                "patches. Compute the vectors yourself and use `layerscope import`."
            )
        patches = (pixels.shape[2] // patch) * (pixels.shape[3] // patch)
        return Batch({"pixel_values": pixels}, pixels.new_ones(len(pixels), patches).bool())
