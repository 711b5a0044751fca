"""Memories that differ only in their text, twenty to a symbol, and the real recall of each by its paraphrase."""

import random
from typing import NamedTuple

from django.test import override_settings

from memory.accounts import people
from memory.accounts.accounts import NewAccount, create_account
from memory.facts.actor import Actor
from memory.journal.requests import Batch
from memory.learning.meaning.embedding import embed, waiting
from memory.learning.recall import recall
from memory.learning.recall_query import RecallQuery
from memory.models import Account
from memory.recording.agent_records import record_batch

AMONG = 20

_TRADE = {"op": "remember", "direction": "long", "strategy_name": "S", "timestamp": "2026-01-05T12:00:00Z"}
_OUTCOME = {"entry_price": 100, "exit_price": 101, "pnl": 10, "pnl_r": 1}


class Question(NamedTuple):
    symbol: str
    text: str
    answer: str  # the id of its trade


def remember(name: str, pairs: list[dict[str, str]]) -> tuple[Account, list[Question]]:
    """The pairs are dealt at random. A last group that is short is filled up with memories from the first."""
    dealt, questions = random.Random(1).sample(pairs, len(pairs)), []  # noqa: S311
    account = create_account(actor=_owner(), new=NewAccount(name=name))
    for start in range(0, len(dealt), AMONG):
        symbol, records = f"QQ{start}QQ", []
        for number, pair in enumerate((dealt + dealt)[start : start + AMONG], start):
            trade_id = f"{symbol}-{number}"
            records.append(
                _TRADE | _OUTCOME | {"symbol": symbol, "trade_id": trade_id, "market_context": pair["memory"]}
            )
            if number < len(dealt):
                questions.append(Question(symbol, pair["query"], trade_id))
        record_batch(account=account, actor=_owner(), batch=Batch.parse({"records": records}))
    return account, questions


def places(account: Account, questions: list[Question], model: str) -> list[int]:
    """Where each one's memory came. It comes after any that it ties with."""
    with override_settings(EMBEDDINGS=model):
        if model:
            sum(embed(account, waiting(account)))
        return [_place(account, question) for question in questions]


def _place(account: Account, question: Question) -> int:
    asked = {"symbol": question.symbol, "market_context": question.text, "memory_types": ["episodic"], "limit": AMONG}
    found, _, _ = recall(account=account, actor=_owner(), query=RecallQuery.parse(asked))
    if found.method_warnings or len(found.scores.episodes) != AMONG:
        raise RuntimeError(f"{len(found.scores.episodes)} memories were scored. {' '.join(found.method_warnings)}")
    scores = {match.memory_id: round(match.score, 9) for match in found.memories}
    return sum(score >= scores[question.answer] for score in scores.values())


def _owner() -> Actor:
    return Actor.person(people.owner(), "command")
