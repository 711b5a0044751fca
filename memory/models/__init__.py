from memory.models.accounts import Account, AccountSettings, Member, Token, TokenSecret
from memory.models.base import Projection
from memory.models.decisions import DecisionEvent, Preview
from memory.models.executions import CashMovement, Fill
from memory.models.people import Person, SignInAttempt, SignInLink
from memory.models.risk import Breach, LimitSet, Note
from memory.models.statements import Import
from memory.models.trades import RequestKey, Trade, VoidedTrade

__all__ = [
    "Account",
    "AccountSettings",
    "Breach",
    "CashMovement",
    "DecisionEvent",
    "Fill",
    "Import",
    "LimitSet",
    "Member",
    "Note",
    "Person",
    "Preview",
    "Projection",
    "RequestKey",
    "SignInAttempt",
    "SignInLink",
    "Token",
    "TokenSecret",
    "Trade",
    "VoidedTrade",
]
