"""Plain text through Apprise."""

import re
from typing import TYPE_CHECKING

from memory.alerts.content import Undelivered, data_of
from memory.errors import Invalid
from memory.models import AlertMessage

if TYPE_CHECKING:
    from apprise import NotifyBase

# These drive a desktop, a lamp, a printer or the system's log, and some start a program to do so.
_LOCAL = {"blink1", "cups", "cupss", "dbus", "gio", "glib", "gnome", "ipp", "ipps", "kde", "macosx", "qt"}
_LOCAL |= {"swiftdialog", "syslog", "windows"}

# Apprise escapes for HTML and Markdown, but Discord and Mattermost find markup and mentions in plain text too.
_LOOKALIKES = str.maketrans("@<>[]`*~|\\", "\uff20‹›()'\u2217\u223c\u00a6\u29f5")
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")  # an underscore inside a word is none
_ENTITY = re.compile(r"&(?=#?\w+;)")
_STATUS = re.compile(r"\berror=(\d{3})\b")


def check(url: str) -> None:
    if url.partition(":")[0].lower() in _LOCAL:
        raise Invalid("That address is of a desktop, a device or a log. Give one for mail or chat.", field="url")
    if _service(url) is None:
        raise Invalid(
            "The URL is not http or https, and Apprise cannot use it. It may lack a part, such as a token.", field="url"
        )


def send(url: str, message: AlertMessage) -> None:
    from apprise import Apprise, NotifyFormat

    if (service := _service(url)) is None:
        raise Undelivered("Apprise can no longer use this address. Remove it, and add it again.")
    data = data_of(message)
    lines = [f"{item['at'][:16].replace('T', ' ')} UTC: {as_text(item['text'])}" for item in data["items"]]
    if left_out := message.count - len(lines):
        lines.insert(-1, f"({left_out:,} more, and then the latest)")
    body = "\n".join([*lines, data["url"]])
    result = Apprise(service).notify(body, title=data["title"], body_format=NotifyFormat.TEXT)
    if not result:
        # Apprise's own words may quote the address, so only a status is taken from them.
        status = _STATUS.search(" ".join(entry.message for entry in result.logs()))
        raise Undelivered(
            f"The service answered HTTP {status[1]}." if status else "The service could not be reached, or refused it."
        )


def as_text(words: str) -> str:
    """Return one line in which no chat finds markup, a mention or a link with a scheme."""
    line = "".join(letter if letter.isprintable() else " " for letter in words)
    line = _ENTITY.sub("& ", _EMPHASIS.sub("\uff3f", line))
    return line.translate(_LOOKALIKES).replace("://", ": //")


def _service(url: str) -> "NotifyBase | None":
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(
        app_id="Trading Memory",
        app_desc="Trading Memory",
        async_mode=False,
        http_redirects=False,
        interpret_emojis=False,
        allow_templates=False,
        allow_path=[],  # an address may name a template or a key, and must not read this machine's files
    )
    # Unlike `add`, this takes one address, and never a list or a configuration.
    return Apprise.instantiate(url, asset=asset)
