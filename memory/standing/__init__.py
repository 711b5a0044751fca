"""Where an account stands, as its limits count it: the day, equity, drawdown and what is open."""
