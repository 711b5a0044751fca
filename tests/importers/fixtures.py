"""Each format's own small file, with what it holds by a calculation on paper."""

# The format, the mode, the closed trades, the net, and whether that matches a total in the file.
FIXTURES = {
    "mt5-deals.csv": ("mt5-deals", "live", 3, {"USD": 15.75}, None),
    "hyperliquid.csv": ("hyperliquid-fills", "live", 2, {"USDC": 21}, None),
    "hyperliquid-funding.csv": ("hyperliquid-funding", "live", 0, {"USDC": -0.07}, None),
    "hyperliquid.json": ("hyperliquid-fills", "live", 1, {"USDC": 29.4}, None),
    "binance-spot.csv": ("binance-spot", "live", 1, {"USDT": 49}, None),
    "binance-futures.csv": ("binance-futures", "live", 2, {"USDT": 5}, None),
    "tradingview.csv": ("tradingview-trades", "backtest", 2, {"USD": 15.5}, True),
    "ibkr.csv": ("ibkr-activity", "live", 2, {"USD": 218}, True),
    "ibkr.xml": ("ibkr-flex", "live", 2, {"USD": 86}, None),
    "freqtrade.json": ("freqtrade-backtest", "backtest", 2, {"USDT": 4.59}, True),
    "ccxt.json": ("ccxt-trades", "live", 1, {"USDT": 8.9}, None),
    "trades.csv": ("table-of-trades", "live", 2, {"USD": 45}, None),
    "fills.csv": ("table-of-fills", "live", 1, {"USD": 5}, None),
    "journal.json": ("backtest-journal", "backtest", 2, {"USD": 135}, None),
}
