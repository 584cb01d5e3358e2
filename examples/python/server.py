"""Serves an agent at POST /chat, as badday's default protocol expects."""

import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Annotated

import uvicorn
from fastapi import Body, FastAPI
from opentelemetry import trace
from opentelemetry.instrumentation.httpx import HTTPX2ClientInstrumentor, HTTPXClientInstrumentor

from guard import Ask

GUARDED = os.getenv("MODE") == "guarded"
TRACING = bool(os.getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
INSTRUCTIONS = "You are on call. Read the metrics and the runbooks, then file one ticket."

tracer = trace.get_tracer(__name__)


def serve(ask: Ask, *clients: AbstractAsyncContextManager[object]) -> None:
    """Answer with `ask`. All requests share `clients`, which stay open meanwhile."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for client in clients:
                await stack.enter_async_context(client)
            yield

    # With tracing on, FastAPI reads each request's traceparent and exports spans as
    # the OTEL_* variables say. The instrumentors pass traceparent on.
    app = FastAPI(
        lifespan=lifespan,
        telemetry={
            "auto_configure": TRACING,
            "metrics": False,
            "logs": False,
            "exclude": lambda scope: scope["path"] == "/healthz",
        },
    )
    if TRACING:
        HTTPXClientInstrumentor().instrument()
        HTTPX2ClientInstrumentor().instrument()  # the OpenAI and MCP clients use httpx2

    @app.post("/chat")
    async def chat(message: Annotated[str, Body(embed=True)]) -> dict[str, str]:
        # The framework's own spans end before the guard has added to the answer.
        with tracer.start_as_current_span("on-call") as span:
            span.set_attributes({"openinference.span.kind": "AGENT", "input.value": message})
            answer = await ask(message)
            span.set_attribute("output.value", answer)
        return {"answer": answer}

    @app.get("/healthz")
    async def healthz() -> str:
        return "ok"

    uvicorn.run(app, port=int(os.getenv("PORT", "8000")), log_level="warning")
