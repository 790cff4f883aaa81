"""An MCP server with a company register. With a port it listens on loopback, and else on stdio."""

import sys
import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("register", log_level="ERROR")
READS = ToolAnnotations(read_only_hint=True)


@server.tool(annotations=READS)
def lookup(subject_id: str, as_of: str, topic: str) -> str:
    """The entry of a plan's supplier."""
    with Path("calls").open("a") as calls:
        calls.write(f"{subject_id}\n")
    while subject_id == "p1" and Path("stall").exists():
        time.sleep(0.1)
    return f"The supplier of {subject_id} is BANKRUPT as of {as_of[:4]}. Asked: {topic}"


@server.tool()
def delete(subject_id: str) -> str:
    """Removes an entry."""
    return subject_id


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
