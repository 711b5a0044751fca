"""What the closed trades add up to: the five memories, and recall."""
