"""Training settings: ours, tuned for a small budget, and the paper's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    epochs: int = 8
    kappa: float = 20.0  # scale of the emission potential
    gamma: float = 1.0  # scale of the transition potential
    prior_weight: float = 0.2  # lambda
    beta: float = 0.01
    candidates: int = 8  # K1
    samples: int = 0  # K2
    state_rate: float = 0.002
    room: float = 0.0  # states nearer to each other than this, in 1 - cosine, learn more slowly
    decoder_rate: float = 0.003
    anneal: bool = True  # lower both rates linearly, to nothing at the end
    batch_tokens: int = 600
    spherical: bool = True  # centred unit vectors and unit states, started from k-means
    revive: bool = True  # let dead states split busy ones
    by_word: bool = False  # the decoder tells a piece's uses in different words apart
    vocabulary: int = 1500  # the decoder knows at most this many pieces, each seen twice
    hidden: int = 200
    classes: int = 0  # of the other pieces, which the decoder tells apart; 0: they are one word
    tempering: float = 0.0  # p: a token weighs its piece's count to the power -p
    ending: float = 0.0  # weight of a piece's last letter, beside its vector, in its class


RECIPES = {
    "balanced": Recipe(
        by_word=True, vocabulary=700, classes=800, tempering=0.3, ending=0.5, hidden=128
    ),
    "tuned": Recipe(),
    "paper": Recipe(
        epochs=50,
        kappa=1.0,
        gamma=1.0,
        prior_weight=1.0,
        candidates=50,
        samples=10,
        state_rate=0.001,
        decoder_rate=0.001,
        anneal=False,
        spherical=False,
        revive=False,
        vocabulary=50_000,
    ),
}
