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
tracer = trace.get_tracer(__name__)


async def send(name: str, args: Args) -> Any:
    # One span for each call that is really made, with the key among its arguments.
    with tracer.start_as_current_span(f"execute_tool {name}") as span:
        span.set_attribute("gen_ai.tool.call.arguments", json.dumps(args))
        result = await client.call_tool(name, args)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if result.is_error:
            raise RuntimeError(text)
        span.set_attribute("gen_ai.tool.call.result", text)
    return json.loads(text)
