"""Our rebuilds of the five systems that Re-BART's authors compare it with. Re-BART itself needs none of this."""
