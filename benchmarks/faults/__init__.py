"""Fault runs: kill the real program while it writes, and check what is left. See docs/deployment.md."""
