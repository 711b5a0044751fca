"""The one write path: a fact goes to the ledger and into projected rows in one transaction."""
