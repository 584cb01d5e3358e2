"""The guard's way to MCP tools, in any framework."""

import json
import os
from typing import Any

from mcp import Client
from mcp.types import TextContent
from opentelemetry import trace

from guard import Args

# By default one dropped connection closes the client, and with it every request that shares it.
client = Client(os.environ["MCP_URL"], keep_open_on_network_error=True)


async def send(name: str, args: Args) -> Any:
    if key := args.get("idempotency_key"):
        # In a trace, a safe retry differs from a duplicate only by its key.
        trace.get_current_span().set_attribute("idempotency_key", key)
    result = await client.call_tool(name, args)
    text = "".join(part.text for part in result.content if isinstance(part, TextContent))
    if result.is_error:
        raise RuntimeError(text)
    return json.loads(text)
