"""An on-call agent on Pydantic AI, with tools over MCP. MODE=guarded guards it."""

import os
from functools import partial

from pydantic_ai import Agent, RunContext
from pydantic_ai.mcp import CallToolFunc, MCPToolset

import mcp_tools
from guard import Args, Guard
from server import GUARDED, INSTRUCTIONS, TRACING, serve

guard = Guard(mcp_tools.send)


async def guarded(_run: RunContext[object], _call: CallToolFunc, name: str, args: Args) -> str:
    return await guard.call(name, args)


tools = MCPToolset(os.environ["MCP_URL"], process_tool_call=guarded if GUARDED else None)
agent = Agent("openai:gpt-5-mini", instructions=INSTRUCTIONS, toolsets=[tools])


async def ask(message: str) -> str:
    return (await agent.run(message)).output


if __name__ == "__main__":
    Agent.instrument_all(TRACING)
    if GUARDED:
        serve(partial(guard.answer, ask), agent, mcp_tools.client)
    else:
        serve(ask, agent)
