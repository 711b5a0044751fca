"""Accounts, the people who belong to them, and the tokens of their agents."""
