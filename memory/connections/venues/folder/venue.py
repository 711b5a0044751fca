"""A watched folder: each new or changed file is imported, and Freqtrade's database is followed while it runs."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import AfterValidator, Field

from audit import clock
from memory import patience
from memory.amounts import ZERO
from memory.connections.venue import ConnectionSettings, Cursor, Holding, Holdings, Page, Venue
from memory.connections.venues.folder import files
from memory.errors import Invalid, Problem
from memory.importers.candles import holds_candles
from memory.importers.given_files import ReadingOptions, safe_name
from memory.importers.importing import ImportOptions, parse_statement
from memory.importers.prices import PriceOptions, parse_candles
from memory.importers.statement import Statement
from memory.importers.table.choices import glimpse_of, has_choices, remembered
from memory.inputs import fields
from memory.inputs.schema import digest_of
from memory.models import Account
from memory.words import Direction, Mode

STILL_SECONDS = 2.0  # for which a file must not change before it is taken for whole


def _absolute(text: str) -> str:
    """The server does not run in the folder where the command was typed."""
    try:
        return str(Path(text).expanduser().absolute())
    except RuntimeError:
        raise ValueError("begins with the home of a user who is not known here") from None


class FolderSettings(ConnectionSettings):
    path: Annotated[fields.FilledText, AfterValidator(_absolute)] = Field(
        description="A folder on the server's machine, or one file there, such as Freqtrade's tradesv3.sqlite."
    )
    date_order: Annotated[Literal["dmy", "mdy", "ymd"], fields.any_case()] | None = Field(
        None, description="For dates such as 01/02/2026."
    )
    symbol: fields.Symbol | None = Field(None, description="For files that name none.")
    currency: fields.Currency | None = Field(None, description="For files that name none. Default: the account's.")
    market: fields.Market | None = Field(None, description="For files that do not show it.")
    encoding: fields.Encoding | None = Field(None, description="Such as utf-8 or cp1250. Default: guessed.")
    source_account: fields.Label | None = Field(None, description="Picks one of several broker accounts in a file.")


class Folder(Venue[FolderSettings]):
    """Its cursor has each imported file's stamp and digest, by name."""

    KIND, TITLE, SETTINGS, MINUTES = "folder", "A watched folder", FolderSettings, 1

    def __init__(
        self, settings: FolderSettings, account: Account, say: Callable[[str], None] = lambda text: None
    ) -> None:
        super().__init__(settings, account, say)
        self._path = Path(os.path.realpath(settings.path))
        self._databases: dict[Path, Statement] = {}
        self._bad: list[str] = []
        self._others = False  # whether it holds files that are no databases
        self._refusal: Problem | None = None

    @property
    def mode(self) -> str:
        """That of the databases which are compared. A live bot comes before a dry run."""
        modes = {statement.mode for statement in self._databases.values() if statement.trades}
        return self.settings.mode or (Mode.PAPER if modes == {Mode.PAPER} else Mode.LIVE)

    def check(self) -> None:
        if files.is_our_own(self._path):
            raise Invalid("path is among Trading Memory's own files. Choose a folder outside its home.", field="path")
        self._files()

    def pages(self, cursor: Cursor) -> Iterator[Page]:
        self.reach = "It reads the files that are at its path now, and none in subfolders."
        self.faults, self._bad, self._databases = [], [], {}
        paths = self._files()
        present = set(map(_key, paths))
        done = {key: seen for key, seen in cursor.items() if key in present}
        databases, changed = self._looked_over(paths, done)
        self._others = len(databases) < len(paths)
        if changed:
            patience.pause(STILL_SECONDS)
        for path in (*changed, *databases):
            page = None
            with self._noting_faults(path):
                try:
                    page = self._file(path, changed[path], done) if path in changed else self._database(path, done)
                except files.Unsettled:
                    page = Page([], done, warnings=[f"{path.name} is still being written. A later sync will read it."])
            if page:
                self._refusal = None
                yield page
                if self._refusal:
                    self._note(path, self._refusal.message)
                else:
                    done = page.cursor
        if len(self._bad) > 1:  # a long error is cut, so the names come first
            self.faults.insert(0, f"{len(self._bad):,} files were not imported: {', '.join(self._bad)}.")
        yield Page([], done)

    def refused(self, problem: Problem) -> None:
        self._refusal = problem

    def holdings(self, cursor: Cursor) -> Holdings | None:
        if not self._databases:
            return None
        unchecked = ["The ledger was compared with Freqtrade's open trades, and not with the exchange or a balance."]
        if self._others:
            unchecked.append("The trades of the folder's other files were not compared with anything.")
        self.compared_files, tickets = [], []
        for path, statement in self._databases.items():
            if statement.trades and (self.settings.mode or statement.mode) != self.mode:
                unchecked.append(f"{safe_name(path.name)} is of a dry run, and was not compared.")
            else:
                self.compared_files += [safe_name(str(path)), safe_name(path.name)]
                tickets += [listed.ticket for listed in statement.trades]
        # A backup of a database lists the same trades, and some as still open.
        closed = {one.trade_id for one in tickets if one.closed_at}
        still_open = {one.trade_id: one for one in tickets if one.trade_id not in closed}
        positions = [
            Holding(one.symbol, one.market, (one.quantity or ZERO) * (-1 if one.direction == Direction.SHORT else 1))
            for one in still_open.values()
        ]
        return Holdings(clock.now(), positions, unchecked=unchecked)

    def _files(self) -> list[Path]:
        try:
            return [self._path] if self._path.is_file() else files.files_in(self._path)
        except OSError as error:
            raise Invalid(f"Cannot read {self.settings.path}: {error.strerror}.", field="path") from None

    def _looked_over(self, paths: list[Path], done: Cursor) -> tuple[list[Path], dict[Path, list[int]]]:
        """Return the databases, and the stamp of each other file that is new or changed."""
        databases, changed = [], {}
        for path in paths:
            with self._noting_faults(path):
                stamp = files.stamp_of(path)
                if stamp == done.get(_key(path), {}).get("stamp"):
                    continue
                if files.is_database(path):
                    databases.append(path)
                else:
                    changed[path] = stamp
        return databases, changed

    def _file(self, path: Path, stamp: list[int], done: Cursor) -> Page:
        name, data = safe_name(path.name), files.settled_bytes(path, stamp)
        if not data:  # a browser holds a download's place with an empty file
            return Page([], done, warnings=[f"{name} is empty. It will be read once it has something in it."])
        digest = hashlib.sha256(data).hexdigest()
        cursor = done | {_key(path): {"stamp": stamp, "digest": digest}}
        if digest == done.get(_key(path), {}).get("digest"):
            return Page([], cursor)
        if holds_candles(data, self.settings.encoding):
            options = PriceOptions.parse({one: getattr(self.settings, one) for one in ReadingOptions.model_fields})
            return Page([], cursor, name, prices=[parse_candles(name, data, options)])
        return Page([parse_statement(name, data, self.account, self._options_for(data))], cursor, name)

    def _options_for(self, data: bytes) -> ImportOptions:
        options = self.settings.for_import()
        if not has_choices(self.account):
            return options
        return options.model_copy(update={"map": remembered(self.account, glimpse_of(data, options.encoding))})

    def _database(self, path: Path, done: Cursor) -> Page | None:
        """It goes by its whole path, since every bot's database has the same name."""
        file = self.read(safe_name(str(path)), files.snapshot(path))
        self._databases[path] = file.statement
        # A running bot writes prices all the time, so only a change in its trades counts.
        digest = digest_of([listed.ticket.body() for listed in file.statement.trades])
        if digest == done.get(_key(path), {}).get("digest"):
            return None
        return Page([file], done | {_key(path): {"digest": digest}}, safe_name(path.name))

    @contextmanager
    def _noting_faults(self, path: Path) -> Iterator[None]:
        """A bad file stays out of the cursor, so each sync tries it and names it again."""
        try:
            yield
        except (FileNotFoundError, files.Unsettled):
            pass  # it was renamed or replaced since the folder was listed
        except OSError as error:
            self._note(path, f"it cannot be read: {error.strerror}.")
        except Problem as problem:
            self._note(path, problem.message)

    def _note(self, path: Path, message: str) -> None:
        name, message = safe_name(path.name), safe_name(message)
        self._bad.append(name)
        self.faults.append(message if name in message else f"{name}: {message}")


def _key(path: Path) -> str:
    """A file's name need not be valid text."""
    return quote(os.fsencode(path.name))
