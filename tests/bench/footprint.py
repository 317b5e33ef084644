"""How long the demo takes to be ready, and the memory of the idle stack."""

import time

import psutil

from tests.support.installation import Installation

MB = 1024 * 1024


def main():
    with Installation() as handrail:
        for label in ("first", "second"):
            started = time.perf_counter()
            handrail.start("demo")
            print(f"The demo's {label} start: {time.perf_counter() - started:.1f} s")
            handrail.stop()

        handrail.start("up")
        time.sleep(30)
        roots = [psutil.Process(handrail.process.pid), handrail.postgres()]
        used = [
            process.memory_full_info() for root in roots for process in (root, *root.children(recursive=True))
        ]
        # Resident size counts a shared page once for each process; proportional size divides it among them.
        print(
            f"Idle, {len(used)} processes: {sum(one.pss for one in used) / MB:.0f} MB proportional,", end=" "
        )
        print(f"{sum(one.rss for one in used) / MB:.0f} MB resident")
