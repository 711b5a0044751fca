from pathlib import Path

from memory.errors import Invalid, TooLarge


def read_file(path: Path, most: int) -> bytes:
    """A file's bytes. One over `most` is refused without being read."""
    too_large = TooLarge(f"{path} is larger than the limit of {most // 2**20} MiB.")
    try:
        if path.stat().st_size > most:
            raise too_large
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            data = file.read(most + 1)
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > most:
        raise too_large
    return data
