import uuid

import django.contrib.auth.validators
import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models

import memory.models.exact


class Migration(migrations.Migration):
    initial = True

    dependencies = [("audit", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="SignInAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("username", models.CharField(max_length=150)),
                ("address", models.CharField(max_length=64)),
                ("at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "username",
                    models.CharField(
                        help_text="The ledger names people by it, so it cannot be changed later.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("owner", "Owner"), ("trader", "Trader"), ("risk_manager", "Risk manager")],
                        default="trader",
                        help_text="An owner manages everything. A trader sees the accounts that they belong to. A risk manager reads every account and changes nothing.",
                        max_length=20,
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="may sign in")),
            ],
            options={
                "verbose_name_plural": "people",
                "ordering": ["username"],
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("username"),
                        name="one_person_a_name",
                        violation_error_message="Someone already has that username.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("projection_version", models.IntegerField()),
                (
                    "generation",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="New with each rebuild, so that caches start afresh."
                    ),
                ),
                ("log", models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to="audit.log")),
            ],
            options={"ordering": ["name"]},
        ),
        migrations.CreateModel(
            name="SignInLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                ("person", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name="TokenSecret",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("token_id", models.CharField(max_length=32, unique=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="memory.account"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AccountSettings",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("currency", models.TextField()),
                ("starting_balance", memory.models.exact.ExactDecimalField(null=True)),
                ("timezone", models.TextField()),
                (
                    "default_market",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("spot", "Spot"),
                            ("perp", "Perpetual"),
                            ("cfd", "CFD"),
                            ("future", "Future"),
                            ("stock", "Stock"),
                            ("option", "Option"),
                            ("other", "Other"),
                        ],
                    ),
                ),
                ("multipliers", models.JSONField(default=dict)),
                ("aliases", models.JSONField(default=dict, help_text="The symbol whose candles each symbol uses.")),
                ("sample", models.BooleanField(default=False, verbose_name="sample data")),
                ("archived", models.BooleanField(default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "verbose_name": "account",
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="accountsettings_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="accountsettings_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Adjustment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                (
                    "cause",
                    models.TextField(help_text="Names the streak, drawdown or pattern, so that each is answered once."),
                ),
                ("adjustment_type", models.TextField(verbose_name="type")),
                ("segment", models.JSONField(help_text="The trades that it is about. Empty for all of them.")),
                (
                    "factor",
                    memory.models.exact.ExactDecimalField(
                        help_text="Of the user's size limits. 1 spares the segment general cuts, and 0 ends it."
                    ),
                ),
                ("parameter", models.TextField()),
                ("old_value", memory.models.exact.ExactDecimalField()),
                ("new_value", memory.models.exact.ExactDecimalField()),
                ("reason", models.TextField()),
                ("recovery", models.TextField()),
                ("evidence", models.JSONField()),
                ("source_pattern_id", models.TextField(blank=True)),
                ("confidence", memory.models.exact.ExactDecimalField(null=True)),
                ("at", models.DateTimeField(help_text="The close of the trade that called for it.")),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("approved", "Approved"),
                            ("applied", "Applied"),
                            ("rejected", "Rejected"),
                        ]
                    ),
                ),
                (
                    "applied_at",
                    models.DateTimeField(help_text="Since when it is enforced. Null while it is not.", null=True),
                ),
                ("reviewed_by", models.TextField(blank=True)),
                ("reviewed_by_person", models.BooleanField(default=False)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("lift_reason", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "verbose_name": "limit adjustment",
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="adjustment_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="adjustment_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Breach",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("trade_id", models.TextField()),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("refused", models.BooleanField()),
                ("limit_set", models.TextField()),
                ("limit", models.TextField()),
                ("allowed", memory.models.exact.ExactDecimalField(null=True)),
                ("actual", memory.models.exact.ExactDecimalField(null=True)),
                ("message", models.TextField()),
                ("at", models.DateTimeField()),
                ("voided", models.BooleanField(default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["account", "trade_id"], name="breach_by_trade")],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="breach_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="breach_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Candle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch", models.TextField()),
                ("symbol", models.TextField()),
                ("seconds", models.IntegerField()),
                ("ends", models.BigIntegerField(help_text="In seconds since 1970.")),
                ("open", models.FloatField()),
                ("high", models.FloatField()),
                ("low", models.FloatField()),
                ("close", models.FloatField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["account", "batch"], name="candle_by_batch")],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "symbol", "seconds", "ends"), name="one_candle")
                ],
            },
        ),
        migrations.CreateModel(
            name="CashMovement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("deposit", "Deposit"),
                            ("withdrawal", "Withdrawal"),
                            ("transfer", "Transfer"),
                            ("funding", "Funding"),
                        ]
                    ),
                ),
                ("amount", memory.models.exact.ExactDecimalField()),
                ("currency", models.TextField()),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("at", models.DateTimeField()),
                ("comment", models.TextField(blank=True)),
                ("import_id", models.TextField(blank=True)),
                ("symbol", models.TextField(blank=True)),
                ("cites", models.TextField(blank=True)),
                ("position_side", models.TextField(blank=True, choices=[("long", "Long"), ("short", "Short")])),
                ("trade_id", models.TextField(blank=True)),
                (
                    "domain",
                    models.TextField(
                        blank=True,
                        choices=[("learning", "Learning"), ("automated", "Automated"), ("quarantine", "Quarantine")],
                        help_text="Of funding, while no trade has it.",
                    ),
                ),
                ("voided", models.BooleanField(default=False)),
                ("voids", models.IntegerField(default=0)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["account", "symbol", "at"], name="cash_by_symbol"),
                    models.Index(fields=["account", "kind"], name="cash_by_kind"),
                    models.Index(fields=["account", "trade_id"], name="cash_by_trade"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="cashmovement_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="cashmovement_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="DecisionEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                (
                    "decision_type",
                    models.TextField(
                        choices=[
                            ("ENTRY", "Entry"),
                            ("EXIT", "Exit"),
                            ("HOLD", "Hold"),
                            ("SKIP", "Skip"),
                            ("FILTERED", "Filtered"),
                        ]
                    ),
                ),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("agent", models.TextField()),
                ("model_version", models.TextField(blank=True)),
                ("strategy", models.TextField(blank=True)),
                ("symbol", models.TextField(blank=True)),
                ("direction", models.TextField(blank=True, choices=[("long", "Long"), ("short", "Short")])),
                ("trade_id", models.TextField(blank=True)),
                (
                    "evidence",
                    models.JSONField(default=list, help_text="A bot that says it made the entry has marked the trade."),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["account", "mode", "at"], name="event_by_time"),
                    models.Index(fields=["account", "trade_id"], name="event_by_trade"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="decisionevent_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="decisionevent_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Fill",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("digest", models.TextField()),
                ("agent", models.TextField(blank=True)),
                ("symbol", models.TextField()),
                (
                    "market",
                    models.TextField(
                        choices=[
                            ("spot", "Spot"),
                            ("perp", "Perpetual"),
                            ("cfd", "CFD"),
                            ("future", "Future"),
                            ("stock", "Stock"),
                            ("option", "Option"),
                            ("other", "Other"),
                        ]
                    ),
                ),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("currency", models.TextField()),
                ("side", models.TextField(choices=[("buy", "Buy"), ("sell", "Sell")])),
                ("quantity", memory.models.exact.ExactDecimalField()),
                ("price", memory.models.exact.ExactDecimalField()),
                ("at", models.DateTimeField()),
                ("sequence", memory.models.exact.ExactDecimalField(null=True)),
                ("session", models.TextField()),
                ("fee", memory.models.exact.ExactDecimalField(null=True)),
                ("fee_currency", models.TextField(blank=True)),
                (
                    "fee_value",
                    memory.models.exact.ExactDecimalField(help_text="In `currency`, if there is a rate.", null=True),
                ),
                (
                    "fee_quantity",
                    memory.models.exact.ExactDecimalField(
                        help_text="What a fee in the base coin took from the holding.", null=True
                    ),
                ),
                ("multiplier", memory.models.exact.ExactDecimalField(null=True)),
                ("start_position", memory.models.exact.ExactDecimalField(null=True)),
                ("position_side", models.TextField(blank=True, choices=[("long", "Long"), ("short", "Short")])),
                ("position_id", models.TextField(blank=True)),
                ("realized_pnl", memory.models.exact.ExactDecimalField(null=True)),
                (
                    "inferred",
                    models.BooleanField(
                        default=False,
                        help_text="Its start_position and realized_pnl count only where no earlier fill is known.",
                    ),
                ),
                ("import_id", models.TextField(blank=True)),
                ("venue", models.TextField(blank=True)),
                ("tx_hash", models.TextField(blank=True)),
                ("evidence", models.JSONField(default=list)),
                ("cites", models.TextField(blank=True, help_text="The trade that it named.")),
                (
                    "owner",
                    models.TextField(blank=True, help_text="The same, unless that trade is in another asset or mode."),
                ),
                ("book", models.TextField()),
                ("settled_book", models.TextField(blank=True, help_text="Where it was last netted.")),
                ("settled", models.BooleanField(default=False)),
                ("trade_id", models.TextField(blank=True)),
                (
                    "next_trade_id",
                    models.TextField(blank=True, help_text="The trade that the rest of a split fill opened."),
                ),
                (
                    "action",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("open", "Open"),
                            ("add", "Add"),
                            ("reduce", "Reduce"),
                            ("close", "Close"),
                            ("flip", "Flip"),
                        ],
                    ),
                ),
                (
                    "points_so_far",
                    memory.models.exact.ExactDecimalField(
                        default=0, help_text="Realised by its trade, before the multiplier."
                    ),
                ),
                (
                    "money_so_far",
                    memory.models.exact.ExactDecimalField(
                        default=0, help_text="The venue's P&L of its trade, less fees."
                    ),
                ),
                ("voided", models.BooleanField(default=False)),
                ("voids", models.IntegerField(default=0, help_text="How many fills were voided under this id.")),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["account", "book", "at"], name="fill_by_book"),
                    models.Index(fields=["account", "trade_id"], name="fill_by_trade"),
                    models.Index(fields=["account", "next_trade_id"], name="fill_by_next_trade"),
                    models.Index(fields=["account", "import_id"], name="fill_by_import"),
                    models.Index(fields=["account", "position_id"], name="fill_by_position"),
                    models.Index(condition=models.Q(("settled", False)), fields=["account"], name="fill_unsettled"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="fill_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="fill_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("files", models.JSONField()),
                ("timezone", models.TextField(blank=True)),
                ("first_index", models.BigIntegerField()),
                ("imported_at", models.DateTimeField()),
                ("voided", models.BooleanField(default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="import_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="import_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="LegacyRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("import_id", models.TextField()),
                ("table", models.TextField()),
                ("name", models.TextField()),
                ("reason", models.TextField(blank=True, help_text="Why it is in quarantine. A snapshot has none.")),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="legacyrow_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="legacyrow_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="LimitSet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("agent", models.TextField(blank=True)),
                ("symbol", models.TextField(blank=True)),
                ("limits", models.JSONField()),
                ("reason", models.TextField(blank=True)),
                ("changed_at", models.DateTimeField()),
                ("changed_by", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "verbose_name": "limits",
                "verbose_name_plural": "limits",
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="limitset_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="limitset_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("active", models.BooleanField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="member_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="member_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Methodology",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("name", models.TextField()),
                ("description", models.TextField(blank=True)),
                ("version", models.IntegerField()),
                ("retired", models.BooleanField(default=False)),
                ("index", models.BigIntegerField()),
                ("changed_at", models.DateTimeField()),
                ("changed_by", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "methodologies",
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="methodology_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="methodology_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("statement", models.TextField()),
                (
                    "fact_type",
                    models.TextField(
                        choices=[
                            ("fact", "Fact"),
                            ("preference", "Preference"),
                            ("constraint", "Constraint"),
                            ("standing_instruction", "Standing instruction"),
                        ],
                        verbose_name="type",
                    ),
                ),
                ("tickers", models.JSONField(default=list)),
                ("retired", models.BooleanField(default=False)),
                ("changed_at", models.DateTimeField()),
                ("changed_by", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="note_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="note_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("agent", models.TextField()),
                ("symbol", models.TextField(blank=True)),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("trigger_type", models.TextField()),
                ("trigger_condition", models.TextField()),
                ("exit_condition", models.TextField(blank=True)),
                ("planned_action", models.TextField()),
                ("risk_parameters", models.TextField(blank=True)),
                ("reasoning", models.TextField()),
                ("priority", memory.models.exact.ExactDecimalField()),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("end_reason", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="plan_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="plan_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Preview",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("trade_id", models.TextField()),
                ("used", models.BooleanField(default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="preview_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="preview_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PriceBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("symbol", models.TextField()),
                ("source", models.TextField()),
                ("count", models.IntegerField()),
                ("intervals", models.JSONField(help_text="The lengths of its candles, in seconds.")),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                ("digest", models.TextField()),
                ("recorded_at", models.DateTimeField()),
                ("voided", models.BooleanField(default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="pricebatch_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="pricebatch_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Profile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("version", models.IntegerField()),
                ("evaluator", models.TextField()),
                ("config", models.JSONField(default=dict)),
                ("dimension", models.TextField()),
                ("asset", models.TextField(default="*")),
                ("markets", models.JSONField(default=list)),
                ("horizon_hours", memory.models.exact.ExactDecimalField()),
                ("min_age_hours", memory.models.exact.ExactDecimalField()),
                ("primary", models.BooleanField(default=False)),
                ("retired", models.BooleanField(default=False)),
                (
                    "promotes_for",
                    models.TextField(blank=True, help_text="Who has let the runner promote in their name."),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "verbose_name": "evaluation profile",
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="profile_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="profile_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Recall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("symbol", models.TextField()),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("methodologies", models.JSONField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="recall_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="recall_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ReflectionReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("version", models.IntegerField()),
                ("digest", models.TextField()),
                (
                    "report_type",
                    models.TextField(choices=[("daily", "Daily"), ("weekly", "Weekly"), ("monthly", "Monthly")]),
                ),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("period_start", models.DateTimeField()),
                ("period_end", models.DateTimeField()),
                ("generated_at", models.DateTimeField()),
                ("total_trades", models.IntegerField()),
                ("winners", models.IntegerField()),
                ("net_pnl", memory.models.exact.ExactDecimalField()),
                ("currency", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="reflectionreport_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="reflectionreport_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="RequestKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="requestkey_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="requestkey_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="RoleCase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("version", models.IntegerField()),
                ("symbol", models.TextField()),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("at", models.DateTimeField()),
                ("roles", models.JSONField()),
                ("situation", models.TextField()),
                ("outcome", models.TextField()),
                ("lesson", models.TextField()),
                ("grade", models.TextField(blank=True)),
                ("assessment", models.TextField()),
                ("cause", models.TextField(blank=True, help_text="As a model judged it.")),
                ("explanation", models.TextField(blank=True)),
                ("judge_model", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["account", "mode", "at"], name="case_by_time")],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="rolecase_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="rolecase_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                ("subject", models.TextField(help_text="A trade's id, or if hypothetical a signal's.")),
                ("hypothetical", models.BooleanField()),
                (
                    "basis",
                    models.TextField(
                        help_text="A digest of what was scored. The run holds while its trade's is the same."
                    ),
                ),
                ("profile", models.TextField()),
                ("version", models.IntegerField()),
                ("dimension", models.TextField()),
                ("horizon_hours", memory.models.exact.ExactDecimalField()),
                ("primary", models.BooleanField()),
                ("again", models.BooleanField(help_text="Its subject had been scored before in this role.")),
                ("value", models.FloatField()),
                ("unit", models.TextField()),
                ("won", models.BooleanField(help_text="Null unless its metric has a binary outcome.", null=True)),
                (
                    "quality",
                    models.TextField(
                        choices=[("complete", "Complete"), ("partial", "Partial"), ("missing", "Missing")]
                    ),
                ),
                ("caveat", models.TextField(blank=True)),
                ("batches", models.JSONField()),
                ("promoted", models.BooleanField(default=False)),
                ("stale", models.BooleanField(default=False, help_text="Prices that it used were voided.")),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["account", "basis"], name="run_by_basis"),
                    models.Index(fields=["account", "subject"], name="run_by_subject"),
                    models.Index(fields=["account", "valid_from"], name="run_by_beginning"),
                    models.Index(
                        condition=models.Q(("hypothetical", True)), fields=["account", "index"], name="run_hypothetical"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="run_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="run_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SavedState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("index", models.BigIntegerField()),
                (
                    "agent",
                    models.TextField(
                        blank=True, help_text="Whose token saved it. One that was migrated is nobody's yet."
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="savedstate_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="savedstate_current",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("at", models.DateTimeField()),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("symbol", models.TextField(blank=True)),
                (
                    "market",
                    models.TextField(
                        choices=[
                            ("spot", "Spot"),
                            ("perp", "Perpetual"),
                            ("cfd", "CFD"),
                            ("future", "Future"),
                            ("stock", "Stock"),
                            ("option", "Option"),
                            ("other", "Other"),
                        ]
                    ),
                ),
                ("direction", models.TextField(blank=True, choices=[("long", "Long"), ("short", "Short")])),
                ("price", memory.models.exact.ExactDecimalField(null=True)),
                ("rules", models.JSONField(help_text="What stopped it: pairs of a kind and a name.")),
                ("trade_id", models.TextField(blank=True)),
                ("event_id", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="signal_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="signal_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("agent", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[("bot", "Bot"), ("assistant", "Assistant"), ("feed", "Feed"), ("reader", "Reader")]
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="token_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="token_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Trade",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("decided", "Decided"),
                            ("open", "Open"),
                            ("closed", "Closed"),
                            ("refused", "Refused"),
                            ("void", "Void"),
                            ("previewed", "Previewed"),
                            ("merged", "Merged"),
                            ("transfer", "Transfer"),
                        ]
                    ),
                ),
                ("symbol", models.TextField()),
                ("direction", models.TextField(blank=True, choices=[("long", "Long"), ("short", "Short")])),
                (
                    "market",
                    models.TextField(
                        choices=[
                            ("spot", "Spot"),
                            ("perp", "Perpetual"),
                            ("cfd", "CFD"),
                            ("future", "Future"),
                            ("stock", "Stock"),
                            ("option", "Option"),
                            ("other", "Other"),
                        ]
                    ),
                ),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                ("currency", models.TextField()),
                ("serial", models.BigIntegerField(help_text="Orders the ids that the server made.", null=True)),
                ("evidence", models.JSONField(default=list)),
                (
                    "origin",
                    models.TextField(
                        choices=[("manual", "Manual"), ("automated", "Automated"), ("unknown", "Unknown")]
                    ),
                ),
                ("origin_reason", models.TextField()),
                (
                    "domain",
                    models.TextField(
                        choices=[("learning", "Learning"), ("automated", "Automated"), ("quarantine", "Quarantine")]
                    ),
                ),
                ("attested", models.BooleanField(default=False)),
                ("confirmed", models.BooleanField(default=False)),
                ("agent", models.TextField(blank=True)),
                ("model_version", models.TextField(blank=True)),
                (
                    "decision_type",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("ENTRY", "Entry"),
                            ("EXIT", "Exit"),
                            ("HOLD", "Hold"),
                            ("SKIP", "Skip"),
                            ("FILTERED", "Filtered"),
                        ],
                    ),
                ),
                ("decided_at", models.DateTimeField(null=True)),
                ("strategy", models.TextField(blank=True)),
                ("strategy_key", models.TextField(blank=True, help_text="The strategy with its letter case folded.")),
                ("session", models.TextField(blank=True)),
                ("confidence", memory.models.exact.ExactDecimalField(null=True)),
                (
                    "confidence_label",
                    models.TextField(blank=True, help_text="low, medium or high, where a journal gives no number."),
                ),
                ("reasoning", models.TextField(blank=True)),
                ("reasoned_at", models.DateTimeField(help_text="When the reasoning reached the server.", null=True)),
                ("sealed", models.BooleanField(default=False)),
                ("remembered", models.BooleanField(default=False, help_text="It was told whole, after its close.")),
                ("market_context", models.TextField(blank=True, help_text="JSON text, as it was sent.")),
                ("regime", models.TextField(blank=True)),
                ("volatility", models.TextField(blank=True)),
                ("trend", models.TextField(blank=True)),
                ("atr", memory.models.exact.ExactDecimalField(null=True)),
                (
                    "words",
                    models.TextField(blank=True, help_text="Of its context and reasoning, with spaces between them."),
                ),
                ("decided_price", memory.models.exact.ExactDecimalField(null=True)),
                ("references", models.JSONField(default=list)),
                ("comment", models.TextField(blank=True)),
                (
                    "named_frameworks",
                    models.JSONField(default=list, help_text="The saved methodologies that its decision named."),
                ),
                ("frameworks", models.JSONField(default=list, help_text="The same, if that was before the execution.")),
                ("framework_keys", models.TextField(blank=True, help_text="Their names, spelt as in tag_keys.")),
                (
                    "annotated",
                    models.JSONField(default=list, help_text="The fields that were filled in with hindsight."),
                ),
                ("relabelled", models.BooleanField(default=False, help_text="Its strategy is among them.")),
                ("tags", models.JSONField(default=list)),
                (
                    "tag_keys",
                    models.TextField(blank=True, help_text="The tags, case folded, each between two line breaks."),
                ),
                (
                    "quantity",
                    memory.models.exact.ExactDecimalField(
                        help_text="What is open, or once closed all that was entered.", null=True
                    ),
                ),
                ("multiplier", memory.models.exact.ExactDecimalField(null=True)),
                ("entry_price", memory.models.exact.ExactDecimalField(null=True)),
                ("stop", memory.models.exact.ExactDecimalField(help_text="The initial stop.", null=True)),
                ("target", memory.models.exact.ExactDecimalField(null=True)),
                ("opened_at", models.DateTimeField()),
                (
                    "timed",
                    models.BooleanField(
                        default=True, help_text="False if `opened_at` only stands in for an unknown time."
                    ),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "exit_timed",
                    models.BooleanField(default=True, help_text="False if `closed_at` is only an estimate."),
                ),
                ("dated", models.BooleanField(default=False, help_text="Only its day is known.")),
                (
                    "at",
                    models.DateTimeField(
                        help_text="The close, or until then the last fill or the entry. Lists and days go by it."
                    ),
                ),
                ("exit_price", memory.models.exact.ExactDecimalField(null=True)),
                ("exit_reasoning", models.TextField(blank=True)),
                ("lessons", models.TextField(blank=True)),
                ("hold_duration", memory.models.exact.ExactDecimalField(help_text="Minutes, as reported.", null=True)),
                ("slippage", memory.models.exact.ExactDecimalField(null=True)),
                ("execution_quality", memory.models.exact.ExactDecimalField(null=True)),
                ("fees", memory.models.exact.ExactDecimalField(null=True)),
                (
                    "funding",
                    memory.models.exact.ExactDecimalField(help_text="Paid. Negative where it was received.", null=True),
                ),
                ("net_pnl", memory.models.exact.ExactDecimalField(help_text="Realised so far.", null=True)),
                ("reported_r", memory.models.exact.ExactDecimalField(null=True)),
                (
                    "reported_result",
                    models.TextField(
                        blank=True, choices=[("win", "Win"), ("loss", "Loss"), ("breakeven", "Breakeven")]
                    ),
                ),
                ("r", memory.models.exact.ExactDecimalField(null=True)),
                ("no_r_reason", models.TextField(blank=True)),
                (
                    "result",
                    models.TextField(
                        blank=True, choices=[("win", "Win"), ("loss", "Loss"), ("breakeven", "Breakeven")]
                    ),
                ),
                ("breached", models.BooleanField(default=False)),
                (
                    "broken_rules",
                    models.JSONField(default=list, help_text="The limits that its entry went over, whatever its P&L."),
                ),
                ("book", models.TextField(blank=True, help_text="Where its fills are netted.")),
                (
                    "position",
                    models.JSONField(
                        help_text="What its fills add up to, so that the next needs no replay.", null=True
                    ),
                ),
                (
                    "funding_paid",
                    memory.models.exact.ExactDecimalField(
                        help_text="The sum of the payments that are attributed to it.", null=True
                    ),
                ),
                (
                    "other_fees",
                    models.JSONField(default=dict, help_text="By currency, fees that had no rate and are not in net."),
                ),
                ("gaps", models.JSONField(default=list, help_text="What its P&L lacks.")),
                ("remarks", models.JSONField(default=list)),
                ("mismatch", models.TextField(blank=True, help_text="How its fills differ from its decision.")),
                ("venue", models.TextField(blank=True)),
                ("tx_hash", models.TextField(blank=True)),
                (
                    "entry_basis",
                    models.TextField(blank=True, help_text="A digest of what a market outcome depends on."),
                ),
                ("result_basis", models.TextField(blank=True, help_text="The same, with its P&L.")),
                ("merged_into", models.TextField(blank=True)),
                (
                    "entries",
                    models.JSONField(
                        default=list, help_text="The ledger index of each fact about it, but for fills and funding."
                    ),
                ),
                ("withdrawn", models.JSONField(default=list, help_text="Those of them that were voided.")),
                ("decision_index", models.BigIntegerField(null=True)),
                ("outcome_index", models.BigIntegerField(null=True)),
                ("import_id", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["account", "mode", "at", "key"], name="trade_by_time"),
                    models.Index(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=["account", "mode", "status", "at"],
                        name="trade_by_status",
                    ),
                    models.Index(fields=["account", "mode", "opened_at", "valid_from"], name="trade_by_entry"),
                    models.Index(
                        condition=models.Q(("framework_keys", ""), _negated=True),
                        fields=["account", "mode", "domain", "status"],
                        name="trade_with_frameworks",
                    ),
                    models.Index(fields=["account", "book", "opened_at"], name="trade_by_book"),
                    models.Index(
                        condition=models.Q(("valid_to__isnull", True), ("serial__isnull", False)),
                        fields=["account", "serial"],
                        name="trade_by_serial",
                    ),
                    models.Index(fields=["account", "valid_from"], name="trade_by_beginning"),
                    models.Index(
                        condition=models.Q(("valid_to__isnull", False)),
                        fields=["account", "valid_to"],
                        name="trade_by_ending",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="trade_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)), fields=("account", "key"), name="trade_current"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="VoidedTrade",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("valid_from", models.BigIntegerField()),
                ("valid_to", models.BigIntegerField(null=True)),
                ("trade_id", models.TextField()),
                ("agent", models.TextField(blank=True)),
                ("symbol", models.TextField()),
                ("direction", models.TextField(choices=[("long", "Long"), ("short", "Short")])),
                ("strategy_key", models.TextField(blank=True)),
                ("session", models.TextField(blank=True)),
                ("regime", models.TextField(blank=True)),
                (
                    "mode",
                    models.TextField(
                        choices=[("live", "Live"), ("paper", "Paper"), ("backtest", "Backtest"), ("shadow", "Shadow")]
                    ),
                ),
                (
                    "origin",
                    models.TextField(
                        choices=[("manual", "Manual"), ("automated", "Automated"), ("unknown", "Unknown")]
                    ),
                ),
                (
                    "domain",
                    models.TextField(
                        choices=[("learning", "Learning"), ("automated", "Automated"), ("quarantine", "Quarantine")]
                    ),
                ),
                ("currency", models.TextField()),
                ("net_pnl", memory.models.exact.ExactDecimalField(null=True)),
                ("at", models.DateTimeField()),
                (
                    "latest",
                    models.BooleanField(default=True, help_text="Totals count a trade once, as it was last voided."),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["account", "mode", "at"], name="voided_by_time"),
                    models.Index(fields=["account", "trade_id"], name="voided_by_trade"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("account", "key", "valid_from"), name="voidedtrade_version"),
                    models.UniqueConstraint(
                        condition=models.Q(("valid_to__isnull", True)),
                        fields=("account", "key"),
                        name="voidedtrade_current",
                    ),
                ],
            },
        ),
    ]
