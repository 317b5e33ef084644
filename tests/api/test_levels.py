import csv
from pathlib import Path

ROWS = list(csv.DictReader((Path(__file__).parents[1] / "policy" / "levels.csv").read_text().splitlines()))


def name(row):
    return f"t.{row['risk']}_{row['reversible']}_{row['external']}"


def test_every_row_of_the_level_table_holds_through_the_api(company):
    company.apply(
        acts={
            name(row): {"kind": "mutate"} | {key: row[key] for key in ("risk", "reversible", "external")}
            for row in ROWS
        }
    )
    answers = []
    for row in ROWS:
        company.apply(workspace={"level": row["level"]})
        reply = company.api("POST", "/actions", {"act": name(row), "arguments": {"level": row["level"]}})
        assert reply.status_code == 201
        answers.append((reply.json()["verdict"], reply.json()["approver"] or ""))
    assert len(ROWS) == 64
    assert answers == [(row["verdict"], row["approver"]) for row in ROWS]
