"""Each adapter in its real framework, against a live Handrail."""

from datetime import date

import agents
import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

import handrail
from handrail import openai_agents
from handrail.langchain import Handrail
from tests.support.company import LOW
from tests.support.frameworks import AsyncLangChain, LangChain, OpenAIAgents, PydanticAI

A, B = {"order": "A", "amount": 10}, {"order": "B", "amount": 20}


@pytest.fixture(params=[LangChain, AsyncLangChain, OpenAIAgents, PydanticAI])
def framework(request, desk):
    return request.param


def test_an_approved_call_runs_once_though_it_is_resumed_twice(framework, desk):
    agent = framework({"a": A}, wait=0)
    stop = agent.start()
    assert (stop.paused, agent.ran) == (True, [])
    with desk.meanwhile(desk.approve):
        first = agent.resume(stop)
    second = agent.resume(stop)
    assert (first.paused, second.paused) == (False, False)
    assert first.told == second.told == {"a": "Refunded 10 on A."}
    assert agent.ran == [("A", 10)]
    (action,) = desk.actions()
    assert (action.status, action.result, action.run.name) == ("succeeded", "Refunded 10 on A.", agent.name)


def test_an_edit_reaches_the_tool_in_its_own_types_and_the_model_hears_of_it(framework, desk):
    agent = framework({"a": A}, wait=0)
    stop = agent.start()
    desk.approve({"amount": 4, "due": "2030-01-02"})
    for told in (agent.resume(stop).told["a"], agent.resume(stop).told["a"]):
        assert "Refunded 4 on A." in told
        assert "A person edited" in told and "10 became 4" in told
    assert agent.ran == [("A", 4, date(2030, 1, 2))]


def test_a_rejected_call_stays_rejected_when_the_rules_loosen_and_the_framework_says_yes(framework, desk):
    agent = framework({"a": A}, wait=0)
    stop = agent.start()
    desk.reject("Offer a voucher.")
    desk.company.apply(acts={"shop.refund": LOW})
    for told in (agent.resume(stop).told["a"], agent.force(stop).told["a"]):
        assert "rejected" in told and "Offer a voucher." in told
    assert (agent.ran, desk.statuses()) == ([], ["rejected"])


def test_the_frameworks_own_approval_runs_nothing(framework, desk):
    agent = framework({"a": A}, wait=0)
    agent.force(agent.start())
    assert (agent.ran, desk.statuses()) == ([], ["held"])


def test_parallel_calls_are_decided_apart(framework, desk):
    agent = framework({"a": A, "b": B}, wait=0)
    stop = agent.start()
    desk.reject("Not this one.", order="A")
    desk.approve(order="B")
    told = agent.resume(stop).told
    assert "Not this one." in told["a"] and told["b"] == "Refunded 20 on B."
    assert agent.ran == [("B", 20)]


def test_resuming_for_one_call_and_then_twice_for_the_other_runs_each_once(framework, desk):
    agent = framework({"a": A, "b": B}, wait=0)
    stop = agent.start()
    desk.approve(order="A")
    stop = agent.resume(stop, timeout=0)
    assert (stop.paused, agent.ran) == (True, [("A", 10)])
    desk.approve(order="B")
    assert [agent.resume(stop).paused for _ in range(2)] == [False, False]
    assert (agent.ran, desk.statuses()) == ([("A", 10), ("B", 20)], ["succeeded"] * 2)


def test_a_resume_need_not_repeat_the_details(framework, desk):
    agent = framework({"a": A}, wait=0)
    with handrail.context(requester="dana@team.example"):
        stop = agent.start()
    assert desk.approve().requester == "dana@team.example"
    assert agent.resume(stop).told == {"a": "Refunded 10 on A."}


def test_by_default_a_call_blocks_and_the_model_hears_of_refusals_and_bad_arguments(framework, desk):
    agent = framework({"a": A, "big": A | {"amount": 5000}, "bad": A | {"amount": -1}})
    with desk.meanwhile(desk.approve):
        stop = agent.start()
    assert (stop.paused, agent.ran) == (False, [("A", 10)])
    assert stop.told["big"].startswith("Refused")
    assert "not valid" in stop.told["bad"] and "amount" in stop.told["bad"]


def test_in_pydantic_ai_a_call_id_that_comes_again_is_a_new_call(desk):
    agent = PydanticAI({"a": A}, {"a": B}, {"a": A}, wait=0, acts={"refund": "t.low"})
    agent.start()
    assert (agent.ran, desk.statuses()) == ([("A", 10), ("B", 20), ("A", 10)], ["succeeded"] * 3)


def test_in_a_graph_of_ones_own_a_call_id_that_comes_again_is_a_new_call(desk):
    def refund(order: str, amount: int) -> str:
        """Refund an order."""
        return f"Refunded {amount}."

    guard, config = Handrail(toolkit="shop", wait=0), {"configurable": {"thread_id": 7}}
    tools = ToolNode([refund], wrap_tool_call=guard.wrap_tool_call, awrap_tool_call=guard.awrap_tool_call)
    graph = (
        StateGraph(MessagesState).add_node("tools", tools).add_edge(START, "tools").compile(InMemorySaver())
    )
    for _ in range(2):
        call = AIMessage("", tool_calls=[{"name": "refund", "args": A, "id": "a"}])
        paused = graph.invoke({"messages": [call]}, config)["__interrupt__"]
        desk.approve()
        assert graph.invoke(guard.resume(paused), config)["messages"][-1].text == "Refunded 10."
    assert desk.statuses() == ["succeeded"] * 2


def test_a_tool_that_raises_is_recorded_as_failed(framework, desk):
    agent = framework({"a": A | {"order": "broken"}}, acts={"refund": "t.low"})
    if framework is OpenAIAgents:
        assert "An error occurred" in agent.start().told["a"]
    else:
        with pytest.raises(RuntimeError, match="till"):
            agent.start()
    (action,) = desk.actions()
    assert (action.status, action.result) == ("failed", {"error": "RuntimeError: the till is shut"})


def test_with_a_bad_key_the_run_stops_and_the_tool_does_not_run(framework, desk):
    agent = framework({"a": A}, gate=handrail.Gate(key="not-a-key"), acts={"refund": "t.low"})
    with pytest.raises((handrail.BadRequest, agents.UserError), match="live key"):
        agent.start()
    assert agent.ran == []


def test_the_agents_sdk_adapter_refuses_what_it_cannot_guard():
    with pytest.raises(TypeError, match="not a function tool"):
        openai_agents.guard([agents.WebSearchTool()])
    with pytest.raises(ValueError, match="needs_approval"):
        openai_agents.guard([agents.function_tool(lambda: 1, name_override="one", needs_approval=True)])


def test_the_agents_sdk_cannot_pause_a_run_with_no_name(desk):
    agent = OpenAIAgents({"a": A}, wait=0)
    agent.name = None
    with pytest.raises((handrail.HandrailError, agents.UserError), match="context"):
        agent.start()
    assert desk.actions() == []
