"""Advice that names a command, as a browser gives it. A terminal gets the message as it was written."""

import re

_OPERATOR = "Whoever runs this server"
_PHRASES = {
    r"run `tradememory void (\S+) --reason TEXT`": r"void \1 under Imports",
    r"with `tradememory account set NAME --multiplier SYMBOL=N`": "under Accounts, in Contracts",
    r"in Memory settings or with `tradememory link`": "under Doubtful pairs and links",
    r"in the admin's list of trades and attest them, or run `tradememory attest`": "under Trades, and attest them",
    r"void this import and run it again": "void this import and upload the file again",
    r"; --json lists each": "",
    r", or give it --set origin=manual": "",
    r"run `?(?:tradememory )?sync --again`?": "press Read everything again on the connection",
    r" without --with-keys": " that left the keys out",
    r"themselves, with --fill": "themselves: under Void a record, choose “A fill”",
    r", which `tradememory migrate_legacy` reads": ", which has to be uploaded by itself",
    r"Run `tradememory verify`": "Press Check now on Audit",
    r" See `tradememory (?:account|user) list`\.": "",
    r"^end is before start\.": "The From date is after the To date.",
    # No button does these.
    r"run `tradememory new_epoch --reason TEXT`": f"{_OPERATOR.lower()} can begin a new epoch (docs/security.md)",
    r"`tradememory migrate` restores it": f"{_OPERATOR.lower()} can restore it by migrating the database",
    r"`tradememory embed --afresh` makes them again": f"{_OPERATOR} can make them again (docs/memory.md)",
    r"`serve` or `tradememory embed` fetches it": "The server fetches it in the background",
    r"Run pip install \S+ first": f"{_OPERATOR} can add it (docs/connections.md)",
    r"there, run `pip install MetaTrader5`": "there, it has to be installed",
    r"is not installed: pip install (\S+)": r"is not installed on this server: \1",
}


def for_browser(text: str) -> str:
    for pattern, phrase in _PHRASES.items():
        text = re.sub(pattern, phrase, text)
    return text
