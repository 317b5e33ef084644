from tests.bench import gpt4o
from tests.support.shared import shared_lines


def test_grades_deny_gpt4o_the_promotion_that_clean_runs_would_give_it(db):
    calls = shared_lines("calls/tau-airline-gpt4o-writes.jsonl")
    cancellations = [call for call in calls if call["tool"] == "cancel_reservation"][:40]
    first_eligible = {
        rule: gpt4o.replay(cancellations, rule)["cancel_reservation"][0] for rule in ("judge", "completed")
    }
    assert first_eligible == {"judge": None, "completed": 35}
