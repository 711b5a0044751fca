"""Prices, profiles, evaluators, the runner, and what their runs say about methodologies and rules."""
