"""A reader's messages name the commands' options. In the browser they name the form's fields."""

import re

from memory.admin.upload.columns import LABELS
from memory.admin.upload.form import UploadForm
from memory.advice import for_browser

_FIELDS = {name: field.label or name.capitalize() for name, field in UploadForm.base_fields.items()}
_PHRASES = {
    r"name its columns, as in --map [\w=,]+": "say what each column holds, under Columns",
    r"--origin manual": f"“{_FIELDS['origin']}” ticked",
    r"--map decimal=point or decimal=comma": f"“{_FIELDS['decimal']}”",
    r"as in --map clock=(\S+)": rf"such as \1, in “{_FIELDS['clock']}”",
    r"--date-order \w{3} or \w{3}": f"“{_FIELDS['date_order']}”",
    r"(?<=[Gg]ive )--(?=map \w+=)": "it as --",
    r"`broker`": "broker",
}
_MAPPED = re.compile(r"--map (\w+=HEADING(?:(?:,| or |, or )\w+=HEADING)*)")


def in_form_words(text: str) -> str:
    text = for_browser(text)
    for pattern, phrase in _PHRASES.items():
        text = re.sub(pattern, phrase, text)
    text = _MAPPED.sub(lambda found: f"{_labelled(found[1])} under Columns", text)
    text = re.sub(r"\b\w+=HEADING", lambda found: _labelled(found[0]), text).replace("--map", "“Columns”")
    return re.sub(r"(?<![\w-])--([a-z]+(?:-[a-z]+)?)", _field_of, text)


def _labelled(pairs: str) -> str:
    return re.sub(
        r"(\w+)=HEADING", lambda found: f"“{LABELS.get(found[1], found[1])}”", re.sub(r",(?=\w)", ", ", pairs)
    )


def _field_of(option: re.Match[str]) -> str:
    label = _FIELDS.get(option[1].replace("-", "_"))
    return f"“{label}”" if label else option[0]
