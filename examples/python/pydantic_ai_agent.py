"""An on-call agent on Pydantic AI, with tools over MCP. MODE=guarded guards it."""

import os
from functools import partial

from pydantic_ai import Agent, RunContext
from pydantic_ai.mcp import CallToolFunc, MCPToolset

from guard import Args, Guard
from server import GUARDED, INSTRUCTIONS, TRACING, serve


async def guarded(_run: RunContext[object], _call: CallToolFunc, name: str, args: Args) -> str:
    return await guard.call(name, args)


tools = MCPToolset(os.environ["MCP_URL"], process_tool_call=guarded if GUARDED else None)
guard = Guard(tools.direct_call_tool)
agent = Agent("openai:gpt-5-mini", instructions=INSTRUCTIONS, toolsets=[tools])


async def ask(message: str) -> str:
    return (await agent.run(message)).output


if __name__ == "__main__":
    Agent.instrument_all(TRACING)
    serve(partial(guard.answer, ask) if GUARDED else ask, agent)
