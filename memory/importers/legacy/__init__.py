"""Migrating a tradememory-protocol database. Nothing outside this package knows its schema."""
