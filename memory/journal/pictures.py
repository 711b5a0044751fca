"""Pictures: which files are taken for one, and keeping their bytes true to the digests in the ledger."""

import hashlib
import io
from dataclasses import dataclass

from memory.errors import Conflict, Invalid, TooLarge, quoted
from memory.inputs.fields import as_label
from memory.journal.facts import Attachment
from memory.models import Account, Picture, PictureFile

MOST_MIB = 8
MOST_BYTES = MOST_MIB * 2**20
MOST_MEGAPIXELS = 40  # in all the frames of one picture
MOST_FRAMES = 500
MOST_PICTURES = 12  # on one trade
CONTENT_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp", "GIF": "image/gif"}


@dataclass(frozen=True)
class NewPicture:
    attachment: Attachment
    content: bytes


def read_picture(name: str, content: bytes) -> NewPicture:
    """Take a file for a picture only if all of it decodes as one. Its name has no say in that."""
    name = as_label(name) or "picture"
    if len(content) > MOST_BYTES:
        raise TooLarge(f"{quoted(name)} is larger than {MOST_MIB} MiB.", field="pictures")
    content_type, (width, height) = _decode(name, content)
    digest = hashlib.sha256(content).hexdigest()
    attachment = Attachment(sha256=digest, name=name, content_type=content_type, width=width, height=height)
    return NewPicture(attachment, content)


def _decode(name: str, content: bytes) -> tuple[str, tuple[int, int]]:
    """Return its content type and its size."""
    from PIL import Image, ImageSequence, UnidentifiedImageError  # here, so that commands do not wait for it

    too_large = TooLarge(f"{quoted(name)} has more than {MOST_MEGAPIXELS} million pixels.", field="pictures")
    try:
        with Image.open(io.BytesIO(content), formats=list(CONTENT_TYPES)) as image:
            # Pillow calls a phone's JPEG an MPO when it holds a second view.
            kind, size, pixels = "JPEG" if image.format == "MPO" else str(image.format), image.size, 0
            for number, frame in enumerate(ImageSequence.Iterator(image), 1):
                pixels += frame.width * frame.height
                if pixels > MOST_MEGAPIXELS * 10**6:
                    raise too_large
                if number > MOST_FRAMES:
                    raise TooLarge(f"{quoted(name)} has more than {MOST_FRAMES} frames.", field="pictures")
                frame.load()
    except TooLarge:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise Invalid(f"{quoted(name)} is not a PNG, JPEG, WebP or GIF picture.", field="pictures") from None
    except Exception:  # each of Pillow's decoders fails in its own way
        raise Invalid(f"{quoted(name)} is damaged or cut short, so it cannot be shown.", field="pictures") from None
    return CONTENT_TYPES[kind], size


def store(account: Account, picture: NewPicture) -> None:
    """Call this under the account's lock. The same picture again mends bytes that were lost or changed."""
    PictureFile.objects.update_or_create(
        account=account, sha256=picture.attachment.sha256, defaults={"content": picture.content}
    )


def content_of(picture: Picture) -> bytes:
    """Return its bytes, unless they are no longer those that the ledger names."""
    files = PictureFile.objects.filter(account_id=picture.account_id, sha256=picture.key)
    content = files.values_list("content", flat=True).first()
    named = f"the picture {quoted(picture.name)} ({picture.key[:12]}) of trade {quoted(picture.trade_id)}"
    if content is None:
        raise Conflict(f"{named} is missing")
    # SQLite lets an edit leave text or a number in the column.
    if not isinstance(content, bytes | memoryview) or hashlib.sha256(content).hexdigest() != picture.key:
        raise Conflict(f"{named} does not match its digest")
    return bytes(content)


def picture_fault(account: Account) -> str | None:
    """Return the first difference between the stored pictures and the digests in the ledger."""
    named = Picture.objects.current().filter(account=account)
    for picture in named.order_by("valid_from", "key"):
        try:
            content_of(picture)
        except Conflict as fault:
            return fault.message
    strays = PictureFile.objects.filter(account=account).exclude(sha256__in=named.values("key"))
    stray = strays.values_list("sha256", flat=True).first()
    return None if stray is None else f"the stored picture {quoted(stray[:12])} is named nowhere in the ledger"
