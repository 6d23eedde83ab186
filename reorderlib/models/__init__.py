"""What lets a saved model travel: the hub's cache, the record of an adapter's backbone, and cards.

docs/models.md describes the formats.
"""
