"""What kind of Re-BART to build."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reorderlib.training import Recipe

_CHOICES = {
    "head": ("marker", "pointer"),
    "markers": ("numerals", "new", "random", "none"),
    "softmax": ("unplaced", "vocabulary"),
}


@dataclass(frozen=True)
class Settings:
    """The defaults learn fast on a CPU. `RELEASED_SETTINGS` are the authors'."""

    #: "marker" is the paper's text-to-marker model. "pointer" is our addition, not the paper's.
    head: str = "marker"
    #: What stands before each input sentence: its slot's numeral, a new token <S0>, <S1>, ... as
    #: released, or, as ablations, a numeral drawn at random or nothing.
    markers: str = "numerals"
    #: What a training step chooses among: the unplaced sentences or, as released, every token.
    softmax: str = "unplaced"
    decoder_layers: int | None = None  # keep only the lowest ones; None keeps all
    frozen_layers: int = 0  # the lowest encoder layers
    train_embeddings: bool = False
    dropout: float | None = 0.0  # None keeps the backbone's own
    max_sentences: int = 40
    max_tokens: int = 1024
    max_sentence_tokens: int | None = None
    #: A control: train towards random orders. Such a model must end at chance.
    arbitrary_targets: bool = False
    #: Train a low-rank adapter of this rank on the unfrozen layers. None trains their own weights.
    adapter_rank: int | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        for name in ("decoder_layers", "max_sentences", "max_tokens", "max_sentence_tokens"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")
        if self.head == "pointer" and self.softmax == "vocabulary":
            raise ValueError("the pointer head has no vocabulary: use softmax='unplaced'")
        if self.markers == "new" and not self.train_embeddings:
            raise ValueError("new marker tokens start at random, so markers='new' needs train_embeddings=True")


RELEASED_SETTINGS = Settings(markers="new", softmax="vocabulary", train_embeddings=True, dropout=None)


def released_recipe(steps: int, accumulation: int = 1, seed: int = 0) -> "Recipe":
    """The authors' optimizer settings, which they use with bart-large."""
    from reorderlib.training import Recipe  # it loads torch, which `Settings` does without

    return Recipe(
        steps, batch_size=32, learning_rate=5e-6, warmup=0, accumulation=accumulation, precision="float32", seed=seed
    )
