"""An on-call agent on Pydantic AI, with tools over MCP. MODE=guarded guards it."""

import os
from functools import partial

from pydantic_ai import Agent, RunContext, ToolCallPart
from pydantic_ai.capabilities import CapabilityOrdering, Hooks, Instrumentation
from pydantic_ai.mcp import MCPToolset

import mcp_tools
from guard import Args, Guard
from server import GUARDED, INSTRUCTIONS, TRACING, serve

guard = Guard(mcp_tools.send)


async def guarded(_run: RunContext[object], *, call: ToolCallPart, args: Args, **_: object) -> str:
    return await guard.call(call.tool_name, args)


# Outside the instrumentation, so that a blocked call leaves no tool span.
hooks = Hooks(tool_execute=guarded, ordering=CapabilityOrdering("outermost", wraps=[Instrumentation]))
agent = Agent(
    "openai:gpt-5-mini",
    instructions=INSTRUCTIONS,
    toolsets=[MCPToolset(os.environ["MCP_URL"])],
    capabilities=[hooks] if GUARDED else [],
)


async def ask(message: str) -> str:
    return (await agent.run(message)).output


if __name__ == "__main__":
    Agent.instrument_all(TRACING)
    if GUARDED:
        serve(partial(guard.answer, ask), agent, mcp_tools.client)
    else:
        serve(ask, agent)
