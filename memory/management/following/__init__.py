"""Following an account from another machine, with no database: asking, judging and keeping checkpoints."""
