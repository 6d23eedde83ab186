"""The papers' claims, and the one rule that gives each its verdict."""

from reorderlib.lab.claims import gates, measures
from reorderlib.lab.claims.verdicts import (
    DECISIVE,
    EITHER_WAY,
    VERDICTS,
    Claim,
    Needs,
    Records,
    above,
    below,
    corrected_alpha,
    judge,
    ledger,
    verdict,
)

__all__ = [
    "DECISIVE",
    "EITHER_WAY",
    "VERDICTS",
    "Claim",
    "Needs",
    "Records",
    "above",
    "below",
    "corrected_alpha",
    "gates",
    "judge",
    "ledger",
    "measures",
    "verdict",
]
