"""Reflection: on one trade after its close, and on a day, a week or a month."""
