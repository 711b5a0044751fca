"""Whether a set of trades makes money on average, beyond what luck would explain."""
