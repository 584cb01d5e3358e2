"""Makes the calls given as JSON with the official MCP client, and prints each outcome.

Usage: mcp_client.py MODE CALLS URL, or MODE CALLS PROGRAM ARG...
"""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, TextContent


async def outcome(client: Client, call: dict[str, Any]) -> str:
    try:
        result = await client.call_tool(call["Tool"], call["Args"], read_timeout_seconds=call["Seconds"])
    except RequestTimeoutError:
        return "timeout"
    except ConnectionClosedError:
        return "broken"
    except MCPError as error:
        # The bridge outlives a lost reply, and reports it as an internal error.
        return {INVALID_PARAMS: "invalid params", INTERNAL_ERROR: "broken"}[error.code]
    (content,) = result.content
    assert isinstance(content, TextContent)
    return f"{'tool error' if result.is_error else 'result'} {content.text}"


async def main(mode: str, calls: str, target: str, *args: str) -> None:
    server = StdioServerParameters(command=target, args=list(args)) if args else target
    outcomes = []
    for call in json.loads(calls):
        async with Client(server, mode=mode, keep_open_on_network_error=not args) as client:
            outcomes.append(await outcome(client, call))
    print(json.dumps(outcomes))


asyncio.run(main(*sys.argv[1:]))
