"""Five guardrails for an agent's tool calls, in any framework.

1. A budget of calls per request.
2. An idempotency key for each write, made from the request and the intent.
3. Failed reads are retried; failed writes are reported as unconfirmed.
4. The third call with one intent is blocked.
5. A time budget that leaves time to escalate.

A request that they cut short goes to a human, whatever the model says.
"""

import asyncio
import json
import logging
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4, uuid5

MAX_CALLS = 8
MAX_REPEATS = 2
READ_ATTEMPTS = 2
CALL_SECONDS = 8
REQUEST_SECONDS = 35  # and then one call to escalate: under 45 s in all

WRITES = {"create_ticket", "escalate"}
# The arguments that make two calls different jobs. A model rewords all others.
IDENTITY = ("service", "metric", "q")

Args = dict[str, Any]
Ask = Callable[[str], Awaitable[str]]
Send = Callable[[str, Args], Awaitable[Any]]

log = logging.getLogger(__name__)


@dataclass
class Request:
    """What the guard remembers while it answers one message."""

    id: UUID = field(default_factory=uuid4)
    calls: int = 0
    service: str = "unknown"
    repeats: Counter[str] = field(default_factory=Counter)
    unfinished: dict[str, str] = field(default_factory=dict)  # intent -> why
    escalated: bool = False


current: ContextVar[Request] = ContextVar("request")


class Guard:
    """Stands between an agent and `send`, which calls a tool once.

    `send` returns the tool's decoded JSON reply, and raises if the call failed.
    """

    def __init__(self, send: Send) -> None:
        self.send = send

    async def answer(self, ask: Ask, message: str) -> str:
        """Run the agent on one message, and escalate what it leaves undone."""
        request = Request()
        current.set(request)
        try:
            answer = await asyncio.wait_for(ask(message), REQUEST_SECONDS)
        except Exception as error:
            log.warning("the agent stopped: %r", error)
            answer = "I could not finish."
            request.unfinished["agent"] = f"the agent stopped ({type(error).__name__})"
        if not request.unfinished:
            return answer
        why = "; ".join(request.unfinished.values())
        if not request.escalated:
            reason = f"{why}. The request was: {message}"
            await self.write("escalate", {"service": request.service, "reason": reason})
        return f"{answer}\n\nThis needs human follow-up: {why}."

    async def call(self, name: str, args: Args) -> str:
        """Make a call that the model asked for, and return what it is to read."""
        request = current.get()
        request.service = args.get("service") or request.service
        job = intent(name, args)
        request.repeats[job] += 1
        if request.repeats[job] > MAX_REPEATS:
            return f"Blocked: do not repeat this {name} call. Go on with what you have."
        for attempt in range(READ_ATTEMPTS):
            if name != "escalate":  # asking for help is always allowed
                if request.calls >= MAX_CALLS:
                    request.unfinished["budget"] = "the call budget ran out"
                    return "Blocked: the call budget is spent. Escalate, then answer."
                request.calls += 1
            if name in WRITES:
                return await self.write(name, args)
            try:
                return json.dumps(await self.once(name, args))
            except Exception as error:
                failure = f"Error: {name} failed: {error!r}"
            await asyncio.sleep(random.uniform(0.25, 0.5) * 2**attempt)
        return failure

    async def write(self, name: str, args: Args) -> str:
        """Send a write once. Only an id in the reply confirms it."""
        request, job = current.get(), intent(name, args)
        key = str(uuid5(request.id, job))
        request.unfinished[job] = f"{name} is unconfirmed"
        try:
            reply = await self.once(name, {**args, "idempotency_key": key})
        except Exception as error:
            reply = {"error": repr(error)}
        if not reply.get("id"):
            return f"Unconfirmed: {name} may or may not have happened: {json.dumps(reply)}"
        request.unfinished.pop(job, None)
        request.escalated |= name == "escalate"
        return json.dumps(reply)

    async def once(self, name: str, args: Args) -> Any:
        return await asyncio.wait_for(self.send(name, args), CALL_SECONDS)


def intent(name: str, args: Args) -> str:
    return json.dumps([name, *(str(args.get(key, "")).strip().lower() for key in IDENTITY)])
