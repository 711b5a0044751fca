"""Desks: named groups of accounts, with one total, one daily loss limit and one halt."""
