"""The demotion rule beside a Wilson upper bound read after every run, on seeded random agents."""

import argparse
import random
from itertools import islice, repeat
from statistics import median

from ladder.statistics import Thresholds, condemns, wilson_lower

LIMITS = Thresholds()
GOOD = "1" * LIMITS.window


def wilson_condemns(window, limits):
    upper = 1 - wilson_lower(window.count("0"), len(window), limits.promote_z)
    return len(window) >= limits.demote_min and upper < limits.demote_floor


def runs_to_demotion(rule, window, samples):
    for count, passed in enumerate(samples, 1):
        window = (window + "01"[passed])[-LIMITS.window :]
        if rule(window, LIMITS):
            return count
    return None


def figures(rule, agents, seed):
    chance = random.Random(seed)

    def at(rate):
        return (chance.random() < rate for _ in repeat(None))

    def typical(rate):
        return median(runs_to_demotion(rule, GOOD, at(rate)) for _ in range(agents))

    wrong = sum(runs_to_demotion(rule, "", islice(at(0.8), 1000)) is not None for _ in range(agents))
    return {
        "Failures in a row before demotion, after 50 good runs": runs_to_demotion(rule, GOOD, repeat(False)),
        **{
            f"Median runs to demotion once the rate drops to {rate}": typical(rate)
            for rate in (0.3, 0.5, 0.6)
        },
        "Wrongly demoted within 1,000 runs at a rate of 0.8": f"{wrong / agents:.1%}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    ours, textbook = (figures(rule, options.agents, options.seed) for rule in (condemns, wilson_condemns))
    print(f"{'':56}{'This rule':>10}{'Wilson':>10}")
    for name in ours:
        print(f"{name:56}{ours[name]:>10}{textbook[name]:>10}")
