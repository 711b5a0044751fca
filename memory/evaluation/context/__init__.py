"""The market at a trade's entry, derived from stored candles for the trades that came without it."""
