"""Finding an account by its name. Every command imports this, so it imports no schema."""

from memory.errors import Conflict, NotFound, quoted
from memory.models import Account

DEFAULT_ACCOUNT = "default"


def account_named(name: str) -> Account:
    account = Account.objects.filter(name=name.strip().lower()).first()
    if account is None:
        raise NotFound(f"There is no account named {quoted(name)}. See `tradememory account list`.")
    if account.is_half_written:
        raise Conflict(f"The sample account {account} is half written. Start the demo again for a whole one.")
    return account
