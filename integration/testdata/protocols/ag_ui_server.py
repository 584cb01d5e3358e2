"""An agent that echoes, on AG-UI's official SDK."""

from collections.abc import Iterator

from ag_ui import core
from ag_ui.encoder import EventEncoder
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import Route


def run(given: core.RunAgentInput) -> Iterator[core.BaseEvent]:
    said = [m.content for m in given.messages if m.role == "user"]
    yield core.RunStartedEvent(thread_id=given.thread_id, run_id=given.run_id)
    if said[-1] == "fail":
        yield core.RunErrorEvent(message="on purpose")
        return
    yield core.ToolCallStartEvent(tool_call_id="c", tool_call_name="look")
    yield core.ToolCallArgsEvent(tool_call_id="c", delta="{}")
    yield core.ToolCallEndEvent(tool_call_id="c")
    yield core.TextMessageStartEvent(message_id="m")
    for piece in "You said: ", f"{said[-1]} ({len(said)})":
        yield core.TextMessageContentEvent(message_id="m", delta=piece)
    yield core.TextMessageEndEvent(message_id="m")
    yield core.RunFinishedEvent(thread_id=given.thread_id, run_id=given.run_id)


async def serve(request: Request) -> StreamingResponse:
    given = core.RunAgentInput.model_validate(await request.json())
    encoder = EventEncoder(accept=request.headers["accept"])
    events = map(encoder.encode, run(given))
    return StreamingResponse(events, media_type=encoder.get_content_type())


app = Starlette(routes=[Route("/", serve, methods=["POST"])])
