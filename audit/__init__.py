"""Append-only logs of canonical entries. Nothing here knows about trading."""
