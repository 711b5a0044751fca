"""Adaptive limits: what the results call for, the facts that say so, and their review."""
