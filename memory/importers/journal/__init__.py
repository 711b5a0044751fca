"""The backtest journal: journal.json, backtest-data.json and shadow-trades.json."""
