import json
import math
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.project.commands.ladder import command
from ladder import statistics
from ladder.statistics import Tally, Thresholds

CASES = json.loads((Path(__file__).parent / "worked_cases.json").read_text())
DEFAULTS = Thresholds()


def simulate(tmp_path, content):
    (tmp_path / "runs").write_bytes(content)
    return CliRunner().invoke(command, ["simulate", str(tmp_path / "runs")])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_worked_case(tmp_path, case):
    printed = simulate(tmp_path, "\n".join(case["outcomes"]).encode()).output
    steps = {step["n"]: step for step in map(json.loads, printed.splitlines())}
    assert list(steps) == list(range(1, len(case["outcomes"]) + 1))
    assert next((line for line, step in steps.items() if step["eligible"]), None) == case["first_eligible_at"]
    assert [line for line, step in steps.items() if step["demote"]] == case["demoted_at"]
    assert steps[len(steps)]["lower"] == pytest.approx(case["last_lower"], abs=1e-6)


def test_a_file_as_notepad_saves_it_reads_the_same(tmp_path):
    assert (
        simulate(tmp_path, b"\xef\xbb\xbf1 \r\n\r\n0\r\n").output
        == simulate(tmp_path, b"1\n0\n").output
        != ""
    )


@pytest.mark.parametrize(
    ("content", "cause"), [(b"1\n\n2\n", "line 3: '2'"), (b"\xff\xfe1\x00", "not UTF-8")]
)
def test_a_bad_file_prints_nothing_and_names_the_cause(tmp_path, content, cause):
    result = simulate(tmp_path, content)
    assert (result.output, cause in str(result.exception)) == ("", True)


def test_clean_runs_needed_is_the_real_number():
    assert statistics.clean_runs_needed("", DEFAULTS) == 35
    assert statistics.clean_runs_needed("1" * 20, DEFAULTS) == 15
    assert statistics.clean_runs_needed("1" * 39 + "0" + "1" * 10, DEFAULTS) == 40


def test_the_default_window_allows_no_failure_and_one_of_100_allows_four():
    assert [statistics.failures_allowed(Thresholds(window=size)) for size in (50, 100)] == [0, 4]


@settings(max_examples=60)
@given(st.integers(0, 60), st.integers(0, 60), st.floats(0.05, 0.95))
def test_evidence_is_the_mean_likelihood_ratio(passes, failures, p):
    rates = [p * tenth / 10 for tenth in range(10)]
    plain = sum((q / p) ** passes * ((1 - q) / (1 - p)) ** failures for q in rates) / 10
    assert math.exp(statistics.log_evidence(passes, failures, p)) == pytest.approx(plain)


def test_the_longest_window_of_failures_does_not_overflow():
    assert statistics.condemns("0" * 500, Thresholds(window=500, demote_floor=0.99))


def test_acceptance_stops_applying_once_a_whole_window_ran_unattended():
    tally = Tally(DEFAULTS)
    tally.add("acceptance", False, unattended=False)
    eligible = []
    for _ in range(50):
        tally.add("outcome", True)
        eligible.append(tally.eligible())
    assert eligible == [False] * 49 + [True]
