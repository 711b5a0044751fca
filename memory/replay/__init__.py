"""Replaying the ledger, to rebuild the projections or to compare them with it."""
