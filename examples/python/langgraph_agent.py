"""An on-call agent on LangGraph, with tools over HTTP. MODE=guarded guards it."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import httpx
from langchain.agents import create_agent
from langchain.agents.middleware import ToolCallRequest, wrap_tool_call
from langchain.messages import HumanMessage, ToolMessage
from langchain.tools import tool
from pydantic.json_schema import SkipJsonSchema

from guard import Guard
from server import GUARDED, INSTRUCTIONS, TRACING, serve

http = httpx.AsyncClient(base_url=os.environ["TOOLS_URL"])

Key = SkipJsonSchema[str | None]  # hidden from the model: the guard fills it in


async def get(path: str, **query: str) -> Any:
    return (await http.get(path, params=query)).raise_for_status().json()


async def post(path: str, key: Key, **body: str) -> Any:
    headers = {"Idempotency-Key": key} if key else {}
    return (await http.post(path, json=body, headers=headers)).raise_for_status().json()


@tool
async def query_metrics(service: str, metric: str, start: str = "now-15m", end: str = "now") -> Any:
    """Read one metric of a service over a window of time."""
    return await get("/metrics/query", service=service, metric=metric, start=start, end=end)


@tool
async def search_runbooks(q: str) -> Any:
    """Search the runbooks."""
    return await get("/runbooks/search", q=q)


@tool
async def create_ticket(service: str, title: str, body: str, idempotency_key: Key = None) -> Any:
    """File a ticket."""
    return await post("/tickets", idempotency_key, service=service, title=title, body=body)


@tool
async def escalate(service: str, reason: str, idempotency_key: Key = None) -> Any:
    """Hand the incident to a human."""
    return await post("/escalations", idempotency_key, service=service, reason=reason)


tools = {t.name: t for t in (query_metrics, search_runbooks, create_ticket, escalate)}
guard = Guard(lambda name, args: tools[name].ainvoke(args))


@wrap_tool_call
async def guarded(request: ToolCallRequest, _: Callable[..., Awaitable[Any]]) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(await guard.call(call["name"], call["args"]), tool_call_id=call["id"])


agent = create_agent(
    "openai:gpt-5-mini",
    list(tools.values()),
    system_prompt=INSTRUCTIONS,
    middleware=[guarded] if GUARDED else [],
)


async def ask(message: str) -> str:
    state = await agent.ainvoke({"messages": [HumanMessage(message)]})
    return str(state["messages"][-1].text)


if __name__ == "__main__":
    if TRACING:
        from openinference.instrumentation.langchain import LangChainInstrumentor

        LangChainInstrumentor().instrument()
    serve(partial(guard.answer, ask) if GUARDED else ask, http)
