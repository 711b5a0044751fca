"""Small MetaTrader 5 position tables, made to order."""

HEADER = "Time,Position,Symbol,Type,Volume,Price,S / L,T / P,Time,Price,Commission,Swap,Profit"


def position(ticket, profit=10, day=2, **changes):
    cells = {
        "opened": f"2026.02.{day:02} 10:00:00",
        "ticket": ticket,
        "symbol": "XAUUSD",
        "side": "buy",
        "volume": "0.10",
        "entry": "2000.00",
        "stop": "",
        "target": "",
        "closed": f"2026.02.{day:02} 11:00:00",
        "exit": "2001.00",
        "commission": "0.00",
        "swap": "0.00",
        "profit": profit,
    }
    return ",".join(f'"{cell}"' for cell in (cells | changes).values())


def deposit(ticket, amount, day=1):
    return f"2026.02.{day:02} 09:00:00,{ticket},,balance,,,,,,,0.00,0.00,{amount}"


def csv_of(*rows):
    return "\n".join([HEADER, *rows]) + "\n"
