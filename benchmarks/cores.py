"""Times the reference workloads on 1, 2, 4 and more CPUs, up to all that the host has."""

import argparse
import os
from pathlib import Path

import page
from growth import seconds_on
from workloads import PIPELINES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    data = parser.parse_args().data
    counts = [2**power for power in range(len(os.sched_getaffinity(0)).bit_length())]
    if counts[-1] < 4:
        return print("There are too few CPUs, so the figures for many stay as they are.")
    rows = []
    for name, (build, _) in PIPELINES.items():
        times, count = [seconds_on(cpus, name, data) for cpus in counts], build(data).rows
        rates = (page.rate(count / each) for each in (times[0], times[-1]))
        rows.append([name, *rates, *(f"{times[0] / each:.1f}x" for each in times[1:])])
    header = ["workload", "on 1 CPU", f"on {counts[-1]}", *(f"{n} over 1" for n in counts[1:])]
    machine = f"{counts[-1]} CPUs ({page.cpu_model()})."
    page.publish("many cores", f"{machine}\n\n{page.table(header, rows)}")


if __name__ == "__main__":
    main()
