"""What a training costs, in a unit that is the same on every computer."""

import statistics

from torch.backends import cudnn, mkldnn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from reorderlib.documents import Documents, sentence_lists
from reorderlib.training import Trainable


def operations(model: Trainable, documents: Documents, n: int = 6) -> float:
    """The floating-point operations of the matrix products in training on one document, forwards and backwards.

    It is the mean over `n` of them, spread evenly from short to long, and each taken alone so that no padding counts.
    """
    texts = sorted(sentence_lists(documents), key=lambda sentences: sum(map(len, sentences)))
    sample, counts = [texts[int((k + 0.5) / n * len(texts))] for k in range(n)], []
    # The counter cannot see inside the fused kernels for attention and for LSTMs.
    with sdpa_kernel(SDPBackend.MATH), mkldnn.flags(False, allow_tf32=None), cudnn.flags(False):
        for seed, sentences in enumerate(sample):
            with FlopCounterMode(display=False) as counter:
                model.loss([(sentences, seed)]).sum().backward()
            counts.append(counter.get_total_flops())
    model.zero_grad()
    return statistics.fmean(counts)
