"""Asks the model through the official Python SDKs, and answers with what each got.

Replies are held to the SDKs' own types. See TestOfficialPythonSDKs for the faults.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import anthropic
import openai

SCHEMA: Any = {"type": "object", "properties": {"service": {"type": "string"}}}
TOOL = "create_ticket"
TICKET = json.dumps({"id": "T-7"})

gpt = openai.OpenAI(max_retries=0, _strict_response_validation=True)
claude = anthropic.Anthropic(max_retries=0, _strict_response_validation=True)


def chat(history: list[Any], stream: bool) -> str:
    tools = [{"type": "function", "function": {"name": TOOL, "parameters": SCHEMA}}]
    ask: Any = {"model": "m", "messages": history, "tools": tools}
    if stream:
        with gpt.chat.completions.stream(**ask) as events:
            reply: Any = events.get_final_completion()
    else:
        reply = gpt.chat.completions.create(**ask)
    message = reply.choices[0].message
    if not message.tool_calls:
        return str(message.content)
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": TICKET}
    return chat([*history, message, result], stream)


def responses(history: list[Any], stream: bool, previous: str | None = None) -> str:
    tools = [{"type": "function", "name": TOOL, "parameters": SCHEMA}]
    ask: Any = {"model": "m", "input": history, "tools": tools, "previous_response_id": previous}
    if stream:
        with gpt.responses.stream(**ask) as events:
            reply: Any = events.get_final_response()
    else:
        reply = gpt.responses.create(**ask)
    if reply.output_text:
        return str(reply.output_text)
    result = {"type": "function_call_output", "call_id": reply.output[0].call_id, "output": TICKET}
    return responses([result], stream, reply.id)


def messages(history: list[Any], stream: bool) -> str:
    tools = [{"name": TOOL, "input_schema": SCHEMA}]
    ask: Any = {"model": "m", "max_tokens": 99, "messages": history, "tools": tools}
    if stream:
        with claude.messages.stream(**ask) as events:
            reply: Any = events.get_final_message()
    else:
        reply = claude.messages.create(**ask)
    if reply.stop_reason != "tool_use":
        return str(reply.content[0].text)
    result = {"type": "tool_result", "tool_use_id": reply.content[0].id, "content": TICKET}
    turn = [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
    return messages([*history, *turn], stream)


def outcome(api: Callable[[list[Any], bool], str], prompt: str, stream: bool) -> str:
    try:
        return api([{"role": "user", "content": prompt}], stream)
    except (openai.APIStatusError, anthropic.APIStatusError) as error:
        return type(error).__name__
    except Exception as error:
        # What a torn stream raises comes from the HTTP library, whatever the SDK.
        return "torn" if "closed connection" in f"{error} {error.__cause__}" else repr(error)


prompt = input()
for _ in range(int(sys.argv[1])):
    apis = chat, responses, messages
    print(*(outcome(api, prompt, stream) for api in apis for stream in (False, True)), sep="|")
