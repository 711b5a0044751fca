from uuid import uuid4

from audit.failures import marking
from audit.ledger import appending
from audit.models import Node
from audit.verification import checked_entries
from memory.apps import PROJECTION_VERSION
from memory.models import Account
from memory.replay.projectors import projection_models
from memory.replay.transactions import Advance, advancing, replay


def rebuild(account: Account, advance: Advance = lambda: None) -> int:
    """Make an account's rows again from its ledger, in one transaction. Returns the number of entries.

    A damaged ledger raises Fault and leaves the rows as they were, since they may be all that shows the damage.
    """
    with marking(account.name, "a rebuild"), appending(account.log_id) as locked:
        for model in projection_models():
            model.objects.filter(account=account).delete()
        Node.objects.filter(log=locked.log).delete()
        replay(account, advancing(checked_entries(locked.log), advance))
        Account.objects.filter(pk=account.pk).update(projection_version=PROJECTION_VERSION, generation=uuid4())
        return locked.log.size
