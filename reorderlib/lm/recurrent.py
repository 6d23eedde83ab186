"""The sentence reader of the baselines that came before pretrained transformers."""

import torch


class BiLstm(torch.nn.Module):
    """One LSTM in each direction. Padding changes nothing, and is faster on a CPU than packed sequences."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.norm = torch.nn.LayerNorm(inputs)
        self.forwards, self.backwards = (torch.nn.LSTM(inputs, size, batch_first=True) for _ in range(2))

    def forward(self, words: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        """From [sentences, words, inputs], padded on the right, to [sentences, words, 2 * size]."""
        words, places = self.norm(words), torch.arange(words.shape[1], device=words.device)
        mirror = torch.where(real, real.sum(1, keepdim=True) - 1 - places, places)[:, :, None]
        backwards = self.backwards(words.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.cat([self.forwards(words)[0], backwards], 2).float()
