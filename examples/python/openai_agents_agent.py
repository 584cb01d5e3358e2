"""An on-call agent on the OpenAI Agents SDK, with tools over MCP. MODE=guarded guards it."""

import os
from functools import partial

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp
from mcp.types import CallToolResult, TextContent

import mcp_tools
from guard import Args, Guard
from server import GUARDED, INSTRUCTIONS, serve

guard = Guard(mcp_tools.send)


class GuardedServer(MCPServerStreamableHttp):
    async def call_tool(
        self, tool_name: str, arguments: Args | None, meta: Args | None = None
    ) -> CallToolResult:
        return CallToolResult(content=[TextContent(text=await guard.call(tool_name, arguments or {}))])


url = os.environ["MCP_URL"]
tools = (
    GuardedServer({"url": url}, cache_tools_list=True) if GUARDED else MCPServerStreamableHttp({"url": url})
)
agent = Agent(name="on-call", instructions=INSTRUCTIONS, mcp_servers=[tools])


async def ask(message: str) -> str:
    return str((await Runner.run(agent, message)).final_output)


if __name__ == "__main__":
    if GUARDED:
        serve(partial(guard.answer, ask), tools, mcp_tools.client)
    else:
        serve(ask, tools)
