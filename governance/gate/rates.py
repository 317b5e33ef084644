"""An agent's request rate, counted in Postgres so that every process shares it."""

from governance.accounts.models import Agent
from governance.runtime.errors import HandrailError
from governance.runtime.sql import fetch_row

# The table is unlogged: counting costs no disk flush, and a crash merely starts a new minute.
COUNT = """
    INSERT INTO gate_requests AS r (agent_id, since, count) VALUES ($1, clock_timestamp(), 1)
    ON CONFLICT (agent_id) DO UPDATE SET
        count = CASE WHEN r.since > EXCLUDED.since - interval '1 minute' THEN r.count + 1 ELSE 1 END,
        since = CASE WHEN r.since > EXCLUDED.since - interval '1 minute' THEN r.since ELSE EXCLUDED.since END
    RETURNING count, ceil(extract(epoch FROM since + interval '1 minute' - clock_timestamp()))::int
"""


class TooFast(HandrailError):
    status = 429

    def __init__(self, limit: int, retry_after: int) -> None:
        super().__init__(f"This agent is past its limit of {limit} requests a minute. Wait {retry_after} s.")
        self.retry_after = retry_after


def count_request(agent: Agent) -> None:
    if not agent.requests_per_minute:
        return
    count, seconds_left = fetch_row(COUNT, agent.pk)
    if count > agent.requests_per_minute:
        raise TooFast(agent.requests_per_minute, max(1, min(60, seconds_left)))
