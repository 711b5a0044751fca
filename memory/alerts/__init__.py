"""Alerts. What the ledger and the checks show is queued for each address, and `serve` delivers it."""
