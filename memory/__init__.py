"""The trading domain. docs/architecture.md says which package may import which."""
