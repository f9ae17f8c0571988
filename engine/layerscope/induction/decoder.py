"""The generative model p(x, z), which exists only to shape the states.

h_t = LSTM(s_{z_{t-1}}, h_{t-1})
p(z_t | z_<t) = softmax(FF(h_t))
p(x_t | z_<=t) = softmax(FF([s_{z_t}; h_t]))
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from layerscope.tensors import linear


class Decoder(nn.Module):
    def __init__(self, width: int, states: int, vocabulary: int, hidden: int, scale: float) -> None:
        super().__init__()
        self.scale = scale
        self.project = nn.Linear(width, hidden)
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.state_head = nn.Linear(hidden, states)
        self.word_head = nn.Linear(2 * hidden, vocabulary)

    def forward(
        self, states: Tensor, index: Tensor, sample: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor]:
        """log p(x_t | z) and log p(z_t | z_<t), each [B, T].

        sample [B, T, K] is one-hot over the candidates index [B, T, K]; words is [B, T].
        """
        small = linear(self.scale * states, self.project.weight, self.project.bias)  # [N, H]
        own = (sample[..., None] * functional.embedding(index, small)).sum(2)  # [B, T, H]
        history, _ = self.lstm(functional.pad(own, (0, 0, 1, 0))[:, :-1])
        next_state = linear(history, self.state_head.weight, self.state_head.bias).log_softmax(2)
        logits = linear(torch.cat([own, history], 2), self.word_head.weight, self.word_head.bias)
        losses = functional.cross_entropy(logits.flatten(0, 1), words.flatten(), reduction="none")
        return -losses.view_as(words), (sample * next_state.gather(2, index)).sum(2)
