"""An agent that echoes, behind OpenAI's two APIs. Requests and replies are held to the SDK's own types."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from openai.types.chat import ChatCompletion, ChatCompletionChunk, completion_create_params
from openai.types.responses import Response, ResponseStreamEvent, response_create_params
from pydantic import TypeAdapter
from starlette import responses as http
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route

FAILURE = {"code": "server_error", "message": "on purpose"}


@cache  # a request's lists are checked only as they are read, which needs the adapter alive
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def echo(history: Any) -> list[str]:
    said = [m["content"] for m in history if m["role"] == "user"]
    return [] if said[-1] == "fail" else ["You said: ", f"{said[-1]} ({len(said)})"]


def held(kind: Any, value: Any) -> str:
    return adapter(kind).dump_json(adapter(kind).validate_python(value)).decode()


def chunks(pieces: list[str]) -> Iterator[str]:
    head = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "agent"}
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in pieces)]
    choices: list[Any] = [[], *([{"index": 0, "delta": delta}] for delta in deltas)]
    for choice in [*choices, [{"index": 0, "delta": {}, "finish_reason": "stop"}]]:
        yield f"data: {held(ChatCompletionChunk, head | {'choices': choice})}\n\n"
    yield "data: [DONE]\n\n"


async def chat(request: Request) -> http.Response:
    given: Any = adapter(completion_create_params.CompletionCreateParams).validate_python(
        await request.json()
    )
    pieces = echo(given["messages"])
    if not pieces:
        return http.JSONResponse({"error": FAILURE})
    if given["stream"]:
        return http.StreamingResponse(chunks(pieces), media_type="text/event-stream")
    message = {"role": "assistant", "content": "".join(pieces)}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    reply = {"id": "c", "object": "chat.completion", "created": 0, "model": "agent", "choices": [choice]}
    return http.Response(held(ChatCompletion, reply), media_type="application/json")


def events(whole: Any, pieces: list[str]) -> Iterator[str]:
    steps = [("created", {"response": whole | {"status": "in_progress", "error": None, "output": []}})]
    for i, item in enumerate(whole["output"]):
        steps.append(("output_item.added", {"output_index": i, "item": item | {"content": []}}))
        at = {"item_id": item["id"], "output_index": i, "content_index": 0, "logprobs": []}
        steps += [("output_text.delta", at | {"delta": p}) for p in pieces if item["type"] == "message"]
        steps.append(("output_item.done", {"output_index": i, "item": item}))
    for n, (name, fields) in enumerate([*steps, (whole["status"], {"response": whole})]):
        event = {"type": f"response.{name}", "sequence_number": n, **fields}
        yield f"event: {event['type']}\ndata: {held(ResponseStreamEvent, event)}\n\n"


async def responses(request: Request) -> http.Response:
    given: Any = adapter(response_create_params.ResponseCreateParams).validate_python(await request.json())
    pieces = echo(given["input"])
    text = {"type": "output_text", "text": "".join(pieces), "annotations": []}
    message = {"id": "m", "type": "message", "role": "assistant", "status": "completed", "content": [text]}
    thought = {"id": "t", "type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}
    whole: Any = {"id": "r", "object": "response", "created_at": 0, "model": "agent", "tools": []}
    whole |= {"tool_choice": "auto", "parallel_tool_calls": True, "output": [thought, message, thought]}
    whole |= {"status": "completed"} if pieces else {"status": "failed", "error": FAILURE}
    if given["stream"]:
        return http.StreamingResponse(events(whole, pieces), media_type="text/event-stream")
    return http.Response(held(Response, whole), media_type="application/json")


app = Starlette(
    routes=[
        Route("/v1/chat/completions", chat, methods=["POST"]),
        Route("/v1/responses", responses, methods=["POST"]),
    ]
)
