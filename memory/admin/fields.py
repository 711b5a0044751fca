"""Plain form fields for what is stored as lists and maps, so that nobody edits JSON."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from django import forms

from memory.admin.numbers import NumberField, unit_of
from memory.amounts import plain

BLANK_ROWS = 2
MOST_ROWS = 300


def filled_in(data: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named values that are not empty or unticked. Zero is a value."""
    return {name: data[name] for name in names if data.get(name) or isinstance(data.get(name), Decimal)}


class NamesField(forms.CharField):
    """Names with commas between them. One that holds a comma goes in double quotes."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, max_length=50_000, widget=forms.TextInput({"class": "vTextField"}), **kwargs)

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return ", ".join('"{}"'.format(name.replace('"', '""')) if {",", '"'} & set(name) else name for name in value)

    def clean(self, value: Any) -> list[str]:
        rows = csv.reader(io.StringIO(super().clean(value), newline=""), skipinitialspace=True)
        return [name.strip() for row in rows for name in row if name.strip()]


class SuggestingInput(forms.TextInput):
    """Offers some names, and takes any other."""

    template_name = "admin/widgets/suggesting.html"
    suggestions: Sequence[str] = ()

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, value, (attrs or {}) | {"list": f"{name}-known", "autocomplete": "off"})
        return context | {"name": name, "suggestions": self.suggestions}


class RowsWidget(forms.Widget):
    template_name = "admin/widgets/rows.html"
    suggestions: Sequence[str] = ()  # for the first column

    def __init__(self, headings: list[str]) -> None:
        super().__init__()
        self.headings = headings

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows = [*(value or []), *[[""] * len(self.headings)] * BLANK_ROWS]
        cells = [zip(self.headings, row, strict=True) for row in rows]
        return {"name": name, "headings": self.headings, "rows": cells, "suggestions": self.suggestions}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[list[str]]:
        columns = range(len(self.headings))
        rows = [[data.get(f"{name}-{row}-{column}", "").strip() for column in columns] for row in range(MOST_ROWS)]
        return [row for row in rows if any(row)]

    def id_for_label(self, id_: str) -> str:
        return ""


class RowsField(forms.Field):
    """A small table. Its value maps the name in each row's first cell to the other cells."""

    def __init__(self, subject: str, columns: dict[str, str], numbers: Sequence[str] = (), **kwargs: Any) -> None:
        self.subject, self.columns, self.numbers = subject, columns, numbers
        super().__init__(required=False, widget=RowsWidget([subject, *columns.values()]), **kwargs)

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return [
            [name, *(str(cells.get(column, "")) for column in self.columns)] for name, cells in sorted(value.items())
        ]

    def to_python(self, value: Any) -> dict[str, dict[str, str]]:
        table: dict[str, dict[str, str]] = {}
        for name, *cells in value:
            if not name or name in table:
                raise forms.ValidationError(f"Each row needs a {self.subject.lower()} of its own.")
            filled = [(column, cell) for column, cell in zip(self.columns, cells, strict=True) if cell]
            table[name] = {column: self._read(name, column, cell) for column, cell in filled}
        return table

    def _read(self, name: str, column: str, cell: str) -> str:
        if column not in self.numbers:
            return cell
        try:
            return plain(NumberField(unit_of(column)).clean(cell))
        except forms.ValidationError as error:
            raise forms.ValidationError(f"{self.columns[column]} for {name}: {error.messages[0]}") from None
