"""Decisions, outcomes, statements, voids and the origin gate."""
