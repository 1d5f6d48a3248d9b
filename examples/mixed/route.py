from typing import TypedDict

from langgraph.graph import START, StateGraph


class Ticket(TypedDict):
    body: str
    orders: list[int]
    plan: str


class Routing(TypedDict):
    queue: str
    orders: list[int]
    urgent: bool


class State(Ticket, Routing):
    pass


def classify(state: State):
    return {"queue": "billing" if "refund" in state["body"].lower() else "support"}


def prioritise(state: State):
    return {"urgent": state["plan"] == "enterprise" or len(state["orders"]) > 2}


builder = StateGraph(State, input_schema=Ticket, output_schema=Routing)
graph = builder.add_sequence([classify, prioritise]).add_edge(START, "classify").compile()
