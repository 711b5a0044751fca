from django.db import models

from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import CashKind, Direction, Domain, FillAction, Market, Mode, OptionEvent, Side


class Fill(Projection):
    """An execution. Those of one `book` are netted together."""

    index = models.BigIntegerField()
    digest = models.TextField()
    agent = models.TextField(blank=True)
    symbol = models.TextField()
    market = models.TextField(choices=Market)
    mode = models.TextField(choices=Mode)
    currency = models.TextField()
    side = models.TextField(choices=Side)
    quantity = ExactDecimalField()
    price = ExactDecimalField()
    at = models.DateTimeField()
    sequence = ExactDecimalField(null=True)
    session = models.TextField()
    fee = ExactDecimalField(null=True)
    fee_currency = models.TextField(blank=True)
    fee_value = ExactDecimalField(null=True, help_text="In `currency`, if there is a rate.")
    fee_quantity = ExactDecimalField(null=True, help_text="What a fee in the base coin took from the holding.")
    multiplier = ExactDecimalField(null=True)
    instrument = models.JSONField(null=True, help_text="What its symbol was resolved to. Release 0.1.0 resolved none.")
    old_book = models.TextField(blank=True, help_text="A book of release 0.1.0 that it carries on.")
    event = models.TextField(choices=OptionEvent, blank=True)
    start_position = ExactDecimalField(null=True)
    only_closes = models.BooleanField(default=False, help_text="Its platform says that it opened nothing.")
    source_account = models.TextField(blank=True, help_text="The broker account, where it is not the first here.")
    position_side = models.TextField(choices=Direction, blank=True)
    position_id = models.TextField(blank=True)
    realized_pnl = ExactDecimalField(null=True)
    inferred = models.BooleanField(
        default=False, help_text="Its start_position and realized_pnl count only where no earlier fill is known."
    )
    import_id = models.TextField(blank=True)
    venue = models.TextField(blank=True)
    tx_hash = models.TextField(blank=True)
    evidence = models.JSONField(default=list)
    cites = models.TextField(blank=True, help_text="The trade that it named.")
    owner = models.TextField(blank=True, help_text="The same, unless that trade is in another asset or mode.")
    linked = models.TextField(blank=True, help_text="The decision that its trade was linked to.")

    book = models.TextField()
    settled_book = models.TextField(blank=True, help_text="Where it was last netted.")
    settled = models.BooleanField(default=False)
    trade_id = models.TextField(blank=True)
    next_trade_id = models.TextField(blank=True, help_text="The trade that the rest of a split fill opened.")
    action = models.TextField(choices=FillAction, blank=True)
    points_so_far = ExactDecimalField(default=0, help_text="Realised by its trade, before the multiplier.")
    money_so_far = ExactDecimalField(default=0, help_text="The venue's P&L of its trade, less fees.")
    position_so_far = models.JSONField(null=True, help_text="All of its trade's sums. One fill in a few keeps them.")
    voided = models.BooleanField(default=False)
    voids = models.IntegerField(default=0, help_text="How many fills were voided under this id.")

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "book", "at"], name="fill_by_book"),
            models.Index(fields=["account", "trade_id", "at"], name="fill_by_trade"),
            models.Index(fields=["account", "action", "at"], name="fill_by_action"),
            models.Index(fields=["account", "next_trade_id"], name="fill_by_next_trade"),
            models.Index(fields=["account", "import_id"], name="fill_by_import"),
            models.Index(fields=["account", "valid_from"], name="fill_by_beginning"),
            models.Index(fields=["account", "position_id", "book"], name="fill_by_position"),
            models.Index(fields=["account"], condition=models.Q(settled=False), name="fill_unsettled"),
        ]

    @property
    def stands_apart(self) -> bool:
        """Whether it named a trade that it could not join."""
        return bool(self.cites) and not self.owner and self.cites != self.trade_id


class CashMovement(Projection):
    """Funding is a cost of the trade that it is attributed to. The other kinds move equity and are no profit."""

    index = models.BigIntegerField()
    kind = models.TextField(choices=CashKind)
    amount = ExactDecimalField()
    currency = models.TextField()
    mode = models.TextField(choices=Mode)
    at = models.DateTimeField()
    comment = models.TextField(blank=True)
    import_id = models.TextField(blank=True)
    symbol = models.TextField(blank=True)
    cites = models.TextField(blank=True)
    position_side = models.TextField(choices=Direction, blank=True)
    trade_id = models.TextField(blank=True)
    domain = models.TextField(choices=Domain, blank=True, help_text="Of funding, while no trade has it.")
    by_agent = models.BooleanField(default=False, help_text="In or out, on the word of a bot or an assistant.")
    claimed = models.BooleanField(
        default=False, help_text="Money in, on the word of a bot or an assistant. It loosens no limit."
    )
    voided = models.BooleanField(default=False)
    voids = models.IntegerField(default=0)

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "symbol", "at"], name="cash_by_symbol"),
            models.Index(fields=["account", "kind", "at"], name="cash_by_kind"),
            models.Index(fields=["account", "trade_id", "at"], name="cash_by_trade"),
            models.Index(fields=["account", "valid_from"], name="cash_by_beginning"),
            models.Index(fields=["account", "mode"], condition=models.Q(by_agent=True), name="cash_by_agent"),
            models.Index(fields=["account", "kind"], condition=models.Q(claimed=True), name="cash_claimed"),
        ]
