"""Who is calling with a key, on any way in."""

from dataclasses import dataclass

from governance.accounts import keys
from governance.accounts.models import Agent, Grader
from governance.gate import rates
from governance.register import rulebook
from governance.register.rulebook import Rulebook
from governance.runtime.errors import Forbidden, HandrailError


class Unidentified(HandrailError):
    status = 401


@dataclass(frozen=True)
class Caller:
    book: Rulebook
    holder: Agent | Grader

    @property
    def agent(self) -> Agent:
        if not isinstance(self.holder, Agent):
            raise Forbidden("This is a grader's key. Only an agent's key can do that.")
        return self.holder

    @property
    def grader(self) -> Grader:
        if not isinstance(self.holder, Grader):
            raise Forbidden(
                "Only a grader's key can grade. An agent never grades work, its own least of all."
            )
        return self.holder


def identify(authorization: str, *, counted: bool = False) -> Caller:
    """The caller behind an Authorization header. Unless `counted` already, it counts against the agent's rate."""
    scheme, _, secret = authorization.partition(" ")
    bearer = keys.identify(secret.strip()) if scheme.lower() == "bearer" else None
    if bearer is None:
        raise Unidentified("Send a live key as `Authorization: Bearer KEY`.")
    book = rulebook.at_version(bearer.workspace_id, bearer.rules_version)
    if bearer.grader_id:
        return Caller(book, book.graders[bearer.grader_id])
    agent = book.agents[bearer.agent_id or 0]
    if not counted:
        rates.count_request(agent)
    return Caller(book, agent)
