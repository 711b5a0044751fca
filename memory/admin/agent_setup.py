"""The texts that connect an agent, ready to paste."""

import json
import shlex
import shutil
import sysconfig

from django.conf import settings

from memory.models import Token


def mcp_configuration(token: Token) -> str:
    """An MCP client starts the program with neither this server's PATH nor its environment."""
    program = shutil.which("tradememory", path=sysconfig.get_path("scripts")) or "tradememory"
    # With "=", a name that begins with a dash is not taken for an option.
    caller = [f"--account={token.account.name}", f"--agent={token.agent}", f"--kind={token.kind}"]
    server = {
        "command": program,
        "args": ["mcp", "--tools", "core", *caller],
        "env": {"TRADEMEMORY_HOME": str(settings.HOME)},
    }
    return json.dumps({"mcpServers": {"trading-memory": server}}, indent=2)


def curl_example(site_address: str, secret: str) -> str:
    """It only reads, because a trial decision would stay in the ledger for good."""
    return shlex.join(["curl", f"{site_address}trade/get_active", "-H", f"Authorization: Bearer {secret}"])
