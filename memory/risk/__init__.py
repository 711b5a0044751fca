"""Notes and limits, and the judgement of a trade against the limits."""
