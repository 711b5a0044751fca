"""The journal: forms for what a person writes about their own trading."""
