"""An agent that echoes, for LangGraph's development server."""

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph


def echo(state: MessagesState) -> MessagesState:
    said = [m.content for m in state["messages"] if m.type == "human"]
    if said[-1] == "fail":
        raise ValueError("on purpose")
    return {"messages": [AIMessage(f"You said: {said[-1]} ({len(said)})")]}


graph = StateGraph(MessagesState).add_node(echo).add_edge(START, "echo").compile()
