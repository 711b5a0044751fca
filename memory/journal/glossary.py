"""The glossary of trading terms, read from its data file. No projector may use it, since people edit it."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from memory.journal.negation import tokens_of
from memory.journal.terms import plain_stem

PATH = Path(__file__).with_name("glossary.toml")
ENDS = ""  # the key under which a node of `Glossary.phrases` holds the terms of the phrase that ends there
NO = "no "  # begins a term that is denied

_AND = " + "

Node = dict[str, Any]


class Glossary:
    def __init__(self, text: str) -> None:
        tables = tomllib.loads(text)
        self._ignored, self._capitals, self._whole = (
            frozenset(_listed(tables["words"][name])) for name in ("ignored", "capitals", "whole")
        )
        self._forms = {form: word for word, forms in tables["forms"].items() for form in _listed(forms)}
        self._roots: dict[str, str] = {}
        self.concepts = frozenset(name for name in tables["concepts"] if _AND not in name)
        self.common = frozenset(_listed(tables["words"]["common"]))
        self._check(*self.common)
        self.phrases: Node = {}  # a tree, with one level for each word's root
        for name, spellings in tables["concepts"].items():
            self._check(*name.split(_AND))
            for spelling in _listed(spellings) if _AND in name else (name, *_listed(spellings)):
                self._add(name, spelling)
        self.definitions = {name: ", ".join(_listed(text)) for name, text in tables["definitions"].items()}
        self._check(*self.definitions)
        self._kinds = {broader: _listed(kinds) for broader, kinds in tables["kinds"].items()}
        self.themes = [_listed(members) for members in tables["themes"].values()]
        self._broader: dict[str, list[str]] = defaultdict(list)
        for broader, kinds in self._kinds.items():
            self._check(broader, *kinds)
            for kind in kinds:
                self._broader[kind].append(broader)

    def root(self, token: str) -> str:
        """What a word of a text must share with a word of a spelling. It is empty for one that is passed over."""
        if token in self._capitals or not token.isalpha():
            return token
        word = token.casefold()
        if word in self._ignored:
            return ""
        word = self._forms.get(word, word)
        for whole in (word, word.removesuffix("s")):
            if whole in self._whole:
                return f"={whole}"  # apart from a stem with the same letters
        return plain_stem(word)

    def with_kinds(self, concept: str) -> set[str]:
        """A concept, its kinds, and theirs."""
        return _reached(concept, self._kinds)

    def with_broader(self, concept: str) -> set[str]:
        return _reached(concept, self._broader)

    def broader(self, concept: str) -> list[str]:
        return self._broader.get(concept, [])

    def _check(self, *names: str) -> None:
        for name in names:
            if name not in self.concepts:
                raise ValueError(f"{name!r} is not among the concepts.")
            if name.startswith(NO):
                raise ValueError(f"{name!r} would be read as a denial. Give the concept another name.")

    def _add(self, name: str, spelling: str) -> None:
        concepts = {concept: concept for concept in name.split(_AND)}
        for phrase in _spelt_out(spelling):
            node = self.phrases
            for word in phrase:
                if word not in self._roots:
                    self._roots[word] = " ".join(map(self.root, tokens_of(word)))
                for root in self._roots[word].split():
                    node = node.setdefault(root, {})
            if node is self.phrases:
                raise ValueError(f"{spelling!r}, under {name!r}, has no word to match on.")
            if node.setdefault(ENDS, concepts) != concepts:
                other = _AND.join(node[ENDS])
                raise ValueError(f"{' '.join(phrase)!r} is a spelling of both {other!r} and {name!r}.")


def _reached(start: str, steps: dict[str, list[str]]) -> set[str]:
    found, waiting = {start}, [start]
    while waiting:
        new = set(steps.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def _listed(text: object) -> list[str]:
    if not isinstance(text, str):
        raise TypeError(f"{text!r} must be one text, with commas between its items.")
    return [" ".join(item.split()) for item in re.split(r",\s", text) if item.strip()]


def _spelt_out(spelling: str) -> Iterator[tuple[str, ...]]:
    return product(*(word.split("|") for word in spelling.split()))


@cache
def glossary() -> Glossary:
    try:
        return Glossary(PATH.read_text(encoding="utf-8"))
    except KeyError as error:
        raise ImproperlyConfigured(f"The glossary {PATH} lacks {error}.") from error
    except (OSError, TypeError, ValueError) as error:
        raise ImproperlyConfigured(f"The glossary {PATH} cannot be read: {error}") from error
