"""How long the review of a change takes, from the click to the finished page."""

import argparse
import statistics
import time

from django.db import connection
from django.test.utils import setup_test_environment

from tests.support import bulk
from tests.support.company import Company
from tests.support.console import fields

LIMIT_SECONDS = 3
ROUNDS = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=100_000)
    count = parser.parse_args().actions
    setup_test_environment()
    company = Company()
    bulk.seed(company, actions=count, days=29)
    print(f"Raising the level, over {count:,} actions. Median of {ROUNDS}; the limit is {LIMIT_SECONDS} s.")

    _measure(company, "No act reads its arguments")
    rule = {"rules": [{"when": "args.amount > 500 || args.customer == 'Sample7'", "risk": "critical"}]}
    company.apply(acts={name: bulk.ACTS[name] | rule for name in ("shop.refund", "crm.advance")})
    _measure(company, "Three in ten meet a rule")
    _address_each_to_someone_else(company)
    company.apply(acts={name: act | {"recipients": ["to"]} for name, act in bulk.ACTS.items()})
    _measure(company, "Each has a recipient of its own")


def _address_each_to_someone_else(company):
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE actions_revision r SET content = '{"to":"' || r.id || '@team.example",' || substr(content, 2)
               FROM actions_action a WHERE a.id = r.action_id AND a.workspace_id = %s""",
            [company.workspace.pk],
        )
        cursor.execute("VACUUM ANALYZE actions_revision")


def _measure(company, label):
    admin, path, times = company.client("admin"), f"{company.root}settings/", []
    form = fields(admin.get(path)) | {"level": "autonomous"}
    for _ in range(ROUNDS):
        start = time.perf_counter()
        replay = admin.post(path, form).context["replay"]
        times.append(time.perf_counter() - start)
    print(
        f"{label:34}{statistics.median(times):6.2f} s   "
        f"{replay.total:,} replayed, {replay.rejected:,} rejected that would run"
    )
