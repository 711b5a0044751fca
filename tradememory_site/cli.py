"""The `tradememory` console script, which is also manage.py."""

import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from tradememory_site import __version__


def main() -> None:
    gc.set_threshold(20_000)  # starting makes many objects that live on, and each collection looks at them again
    # numpy would start a thread for each core, and each reserves memory that a cap on it counts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:]
    is_offline = arguments[:1] in (["verify_evidence"], ["follow"])
    os.environ["DJANGO_SETTINGS_MODULE"] = f"tradememory_site.{'offline' if is_offline else 'settings'}"
    if arguments in (["--version"], ["version"]):
        print(__version__)
        return
    try:
        _set_up()
        if arguments in ([], ["help"], ["-h"], ["--help"]):
            print(_overview())
        else:
            execute_from_command_line(["tradememory", *_with_offsets_attached(arguments)])
    except ImproperlyConfigured as error:
        hint = ' Install the extra: pip install ".[postgres]"' if "psycopg" in str(error) else ""
        sys.exit(f"Error: {error}{hint}")
    except KeyboardInterrupt:
        sys.exit(130)


def _set_up() -> None:
    """What is imported lives until the process ends, so the collector need not look at it, now or later."""
    gc.disable()
    try:
        django.setup()
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def _overview() -> str:
    ours = {name: app for name, app in get_commands().items() if app in ("memory", "tradememory_site")}
    lines = [f"  {name:<17}{load_command_class(ours[name], name).help}" for name in sorted(ours)]
    footer = "`tradememory COMMAND --help` lists a command's options. Django's own commands work too."
    return "\n".join(["Usage: tradememory COMMAND [options]", "", *lines, "", footer])


def _with_offsets_attached(arguments: list[str]) -> list[str]:
    """argparse would take the value in `--timezone -05:00` for an option."""
    attached: list[str] = []
    for argument in arguments:
        if attached[-1:] == ["--timezone"] and argument[:1] == "-" and argument[1:2].isdigit():
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached
