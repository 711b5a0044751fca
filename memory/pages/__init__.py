"""The read-only review pages."""
