"""An on-call agent on the OpenAI Agents SDK, with tools over MCP. MODE=guarded guards it."""

import json
import os
from functools import partial
from typing import Any

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp
from mcp.types import CallToolResult, TextContent

from guard import Args, Guard
from server import GUARDED, INSTRUCTIONS, serve


class GuardedServer(MCPServerStreamableHttp):
    async def call_tool(
        self, tool_name: str, arguments: Args | None, meta: Args | None = None
    ) -> CallToolResult:
        text = await guard.call(tool_name, arguments or {})
        return CallToolResult(content=[TextContent(text=text)])


async def send(name: str, args: Args) -> Any:
    result = await MCPServerStreamableHttp.call_tool(tools, name, args)
    text = "".join(part.text for part in result.content if isinstance(part, TextContent))
    if result.is_error:
        raise RuntimeError(text)
    return json.loads(text)


guard = Guard(send)
tools = (GuardedServer if GUARDED else MCPServerStreamableHttp)({"url": os.environ["MCP_URL"]})
agent = Agent(name="on-call", instructions=INSTRUCTIONS, mcp_servers=[tools])


async def ask(message: str) -> str:
    return str((await Runner.run(agent, message)).final_output)


if __name__ == "__main__":
    serve(partial(guard.answer, ask) if GUARDED else ask, tools)
