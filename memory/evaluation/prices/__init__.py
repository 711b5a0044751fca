"""The candle store."""
