"""What the recorded trades add up to."""
