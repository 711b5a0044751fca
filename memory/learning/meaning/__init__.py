"""Recall by meaning: a local embedding model, and the vectors that it makes of trades."""
