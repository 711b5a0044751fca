from memory.models.accounts import Account, AccountSettings, Member, Token, TokenSecret
from memory.models.base import Projection
from memory.models.people import Person, SignInAttempt, SignInLink
from memory.models.risk import Breach, LimitSet, Note
from memory.models.statements import CashMovement, Import
from memory.models.trades import RequestKey, Trade, VoidedTrade

__all__ = [
    "Account",
    "AccountSettings",
    "Breach",
    "CashMovement",
    "Import",
    "LimitSet",
    "Member",
    "Note",
    "Person",
    "Projection",
    "RequestKey",
    "SignInAttempt",
    "SignInLink",
    "Token",
    "TokenSecret",
    "Trade",
    "VoidedTrade",
]
