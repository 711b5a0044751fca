# Every name that is imported here is for others to import.
# ruff: noqa: F401
# mypy: implicit-reexport
from memory.models.accounts import Account, AccountSettings, Member, Token, TokenSecret, TokenUse
from memory.models.alerts import AlertAddress, AlertCursor, AlertMessage
from memory.models.base import Projection
from memory.models.connections import Comparison, Connection, ConnectionState
from memory.models.decisions import DecisionEvent, Preview
from memory.models.desks import DeskMember, DeskState
from memory.models.evaluation import Candle, Methodology, PriceBatch, Profile, Run, Signal
from memory.models.executions import CashMovement, Fill
from memory.models.instruments import Rate, Splits, TradedSymbol
from memory.models.jobs import JobState
from memory.models.journal import PeriodNote, Picture, PictureFile
from memory.models.learning import Plan, Recall, SavedState
from memory.models.people import Person, RecoveryCode, SecondFactor, SignInAttempt, SignInLink, SignInPolicy
from memory.models.reflection import Adjustment, ReflectionReport, RoleCase
from memory.models.risk import Breach, Halt, LimitSet, Note
from memory.models.statements import ColumnChoice, Import, LegacyRow
from memory.models.trades import RequestKey, Trade, VoidedTrade
from memory.models.vectors import Vector
