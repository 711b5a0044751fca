"""Patterns: segments of trades that differ from the rest, under a test that may be repeated every day."""
