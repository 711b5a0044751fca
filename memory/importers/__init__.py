"""Broker files: one module a format, on a shared reading layer."""
