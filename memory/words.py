"""The product's vocabulary. The values are public: they are in the API and in the ledger."""

from django.db.models import TextChoices

# Stablecoins that count as dollars, unless an account says otherwise.
DOLLAR_COINS = frozenset(
    ["USDT", "USDC", "FDUSD", "BUSD", "TUSD", "USDP", "PYUSD", "DAI", "USDE", "USDH", "USDT0", "USD1"]
)
# Hundredths of a currency, in which some exchanges quote prices.
MINOR_UNITS = {"GBX": "GBP", "ZAC": "ZAR", "ILA": "ILS"}


class Direction(TextChoices):
    LONG = "long"
    SHORT = "short"


class Market(TextChoices):
    SPOT = "spot"
    PERP = "perp", "Perpetual"
    CFD = "cfd", "CFD"
    FUTURE = "future"
    STOCK = "stock"
    OPTION = "option"
    OTHER = "other"


class Mode(TextChoices):
    LIVE = "live"
    PAPER = "paper"
    BACKTEST = "backtest"
    SHADOW = "shadow"


class Origin(TextChoices):
    MANUAL = "manual"
    AUTOMATED = "automated"
    UNKNOWN = "unknown"


class Domain(TextChoices):
    LEARNING = "learning"
    AUTOMATED = "automated"
    QUARANTINE = "quarantine"


class Status(TextChoices):
    DECIDED = "decided"
    OPEN = "open"
    CLOSED = "closed"
    REFUSED = "refused"
    VOID = "void"
    PREVIEWED = "previewed"
    MERGED = "merged"
    TRANSFER = "transfer"


class Side(TextChoices):
    BUY = "buy"
    SELL = "sell"


class FillAction(TextChoices):
    OPEN = "open"
    ADD = "add"
    REDUCE = "reduce"
    CLOSE = "close"
    FLIP = "flip"


class OptionEvent(TextChoices):
    """How an option ends without a trade."""

    EXPIRY = "expiry"
    EXERCISE = "exercise"
    ASSIGNMENT = "assignment"


class LinkBasis(TextChoices):
    """Why a decision and a broker's record are held to be one trade."""

    SHARED_ID = "shared_id", "They share an id"
    INFERRED = "inferred", "Only this decision fits"
    PERSON = "person", "A person said so"


class Result(TextChoices):
    WIN = "win"
    LOSS = "loss"
    BREAKEVEN = "breakeven"


class DecisionType(TextChoices):
    ENTRY = "ENTRY"
    EXIT = "EXIT"
    HOLD = "HOLD"
    SKIP = "SKIP"
    FILTERED = "FILTERED"


class Source(TextChoices):
    """Where a caller says that a trade came from."""

    AUTOPILOT = "autopilot"
    XSTRATEGY = "xstrategy", "XStrategy"
    STRATEGY_STUDIO = "strategy_studio"
    WORKFLOW = "workflow"
    AGENT = "agent"
    MANUAL_WEB = "manual_web", "the web"
    MANUAL_MOBILE = "manual_mobile", "a mobile app"
    MANUAL_DESKTOP = "manual_desktop", "a desktop terminal"


class CashKind(TextChoices):
    DEPOSIT = "deposit"
    WITHDRAWAL = "withdrawal"
    TRANSFER = "transfer"
    FUNDING = "funding"


class DrawdownFrom(TextChoices):
    """From the loosest to the strictest."""

    START = "start", "The starting balance"
    DAILY_CLOSE = "daily_close", "The highest daily close"
    PEAK = "peak", "The peak"


class NoteType(TextChoices):
    FACT = "fact"
    PREFERENCE = "preference"
    CONSTRAINT = "constraint"
    STANDING_INSTRUCTION = "standing_instruction", "Standing instruction"


class Role(TextChoices):
    OWNER = "owner"
    TRADER = "trader"
    RISK_MANAGER = "risk_manager", "Risk manager"


class TokenKind(TextChoices):
    BOT = "bot"
    ASSISTANT = "assistant"
    FEED = "feed"
    READER = "reader"
    HOOK = "hook"
    MONITOR = "monitor"


class Quality(TextChoices):
    COMPLETE = "complete"
    PARTIAL = "partial"
    MISSING = "missing"


class ReviewStatus(TextChoices):
    PROPOSED = "proposed"
    APPROVED = "approved"
    APPLIED = "applied"
    REJECTED = "rejected"


class ReportType(TextChoices):
    DAILY = "daily"
    WEEKLY = "weekly"
    MONTHLY = "monthly"


class ConnectionStatus(TextChoices):
    ACTIVE = "active"
    PAUSED = "paused"
    REMOVED = "removed"


class HoldBand(TextChoices):
    """Shortest first. A hold on an edge belongs to the longer band."""

    UNDER_5M = "under_5m", "Under 5m"
    UNDER_30M = "5m_to_30m", "5m to 30m"
    UNDER_2H = "30m_to_2h", "30m to 2h"
    UNDER_8H = "2h_to_8h", "2h to 8h"
    UNDER_1D = "8h_to_1d", "8h to 1d"
    UNDER_1W = "1d_to_1w", "1d to 7d"
    FROM_1W = "from_1w", "7d or more"
