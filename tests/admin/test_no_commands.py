"""No message in the browser tells a person to give an option or run a command."""

import ast
import re
from pathlib import Path

from memory.admin.upload.wording import in_form_words

ROOT = Path(__file__).parents[2]
COMMAND = re.compile(r"(?<![\w(<!-])--[a-z][a-z-]+(?![\w-]*:)|\btradememory [a-z_]+|pip install|manage\.py|`serve`")

# What these say reaches only a terminal or an agent.
NOT_FOR_BROWSERS = ("memory/management/", "memory/mcp/", "memory/migrations/", "memory/models/", "memory/demo/")
# These hold the commands in order to reword or recognise them, or to configure an agent.
NO_MESSAGES = ("memory/advice.py", "memory/admin/upload/", "memory/admin/agent_setup.py")
BEFORE_ANY_SIGN_IN = "No owner may sign in."


def texts_in(path):
    """Yield each string of a module but its docstrings, with X for each value in it."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    inner = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    inner |= {node.value for node in nodes if isinstance(node, ast.Expr)}
    inner |= {node.left for node in nodes if isinstance(node, ast.Compare)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in inner:
            yield node.value


def test_no_template_names_a_command_or_an_option():
    templates = {
        path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in ROOT.glob("templates/**/*.html")
    }
    assert len(templates) > 100
    assert {name: found for name, text in templates.items() if (found := COMMAND.findall(text))} == {}


def test_each_message_that_names_one_has_words_for_the_browser():
    left, reworded = [], 0
    for path in ROOT.glob("memory/**/*.py"):
        name = path.relative_to(ROOT).as_posix()
        if name.startswith(NOT_FOR_BROWSERS + NO_MESSAGES) or not COMMAND.search(path.read_text("utf-8")):
            continue
        for text in filter(COMMAND.search, texts_in(path)):
            # A command that stands alone is a part of a message.
            shown = in_form_words(f"with {text}" if text.startswith("`tradememory") else text)
            reworded += 1
            if COMMAND.search(shown) and not text.startswith(BEFORE_ANY_SIGN_IN):
                left.append((name, shown))
    assert (left, reworded > 50) == ([], True)


def test_each_link_to_a_form_that_adds_carries_the_account():
    bare = re.compile(r"\{% url 'admin:memory_(?!accountsettings|person)\w+_add' %\}(?!\?(account=|\{\{ here))")
    assert [path.name for path in ROOT.glob("templates/**/*.html") if bare.search(path.read_text("utf-8"))] == []
