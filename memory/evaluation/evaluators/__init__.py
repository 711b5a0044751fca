"""What an evaluator of your own is written against. These names are public: see docs/evaluation.md."""

from memory.evaluation.evaluators.base import Config, Evaluator, Factor, Snapshot, Subject
from memory.evaluation.prices.reading import Prices, Waiting

__all__ = ["Config", "Evaluator", "Factor", "Prices", "Snapshot", "Subject", "Waiting"]
