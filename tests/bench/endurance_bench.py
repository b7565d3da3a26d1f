"""Memory when a recording is ten times as long, and losses when it is ten times as fast."""

from support import measure, recorders
from support.recording import summary

RUNS = [(10, 999), (100, 999), (10, 10000)]


def main():
    rows = []
    with recorders.loaded_nginx() as server:
        for seconds, frequency in RUNS:
            peak_mib = recorders.record(server, recorders.ours(server, frequency), seconds).peak_mib
            profile = summary()
            rows.append([f"{seconds} s at {frequency:,} Hz", profile["samples"],
                         profile["quality"]["lost"], peak_mib])
    measure.table("Longer and faster",
                  ["", "Samples", "Lost", "Peak MiB", "Times the first"],
                  [[*row, row[-1] / rows[0][-1]] for row in rows])


if __name__ == "__main__":
    main()
