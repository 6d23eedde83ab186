"""The paper's three losses, each giving one value per document."""

import torch
from torch.nn import functional as F


def pairwise(positive: torch.Tensor, negatives: torch.Tensor, margin: float) -> torch.Tensor:
    """A hinge: the document should beat a negative by the margin. `negatives` is [documents, negatives]."""
    return F.relu(margin - positive[:, None] + negatives).mean(1)


def contrastive(positive: torch.Tensor, negatives: torch.Tensor, margin: float) -> torch.Tensor:
    """Minus the log of the document's share in a softmax over it and its negatives.

    As published, the margin is subtracted from the negatives, which makes the task easier.
    A negative margin makes it harder, as the hinge's does.
    """
    return -torch.cat([positive[:, None], negatives - margin], 1).log_softmax(1)[:, 0]


def momentum(queries: torch.Tensor, keys: torch.Tensor, queue: torch.Tensor, margin: float) -> torch.Tensor:
    """The same softmax over cosines: a document's vector should be nearer its own key than any in the queue."""
    queries, keys, queue = (F.normalize(vectors, dim=1) for vectors in (queries, keys, queue))
    return contrastive((queries * keys).sum(1), queries @ queue.T, margin)
