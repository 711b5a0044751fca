"""What every door uses to turn outside input into checked values."""
