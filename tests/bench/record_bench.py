"""What it costs to get from a loaded nginx to a result: 10 s at 999 Hz, with DWARF stacks."""

from dataclasses import replace
from functools import partial

from support import measure, recorders
from support.recording import summary

SECONDS = 10
ROUNDS = min(3, measure.REPEATS)
OURS = "Flamerig, to the SVG"
SAMPLY = measure.peer("samply")
COLLAPSE = measure.peer("stackcollapse-perf.pl")
DRAW = measure.peer("flamegraph.pl")


def followed_by(recording, usage):
    return replace(recording, cpu_seconds=recording.cpu_seconds + usage.cpu_seconds,
                   finish_seconds=recording.finish_seconds + usage.wall_seconds,
                   peak_mib=max(recording.peak_mib, usage.peak_mib))


def our_way(server):
    recording = recorders.record(server, recorders.ours(server), SECONDS)
    return recording, summary()


def perf_ways(server):
    """One recording by perf, finished in each of three ways."""
    command = recorders.perf(server.pids, "--call-graph", "dwarf")
    recording = recorders.record(server, command, SECONDS)
    script = followed_by(recording, measure.run(recorders.PERF, "script", "-i", "perf.data",
                                                stdout="perf.txt"))
    drawn = COLLAPSE and DRAW and followed_by(
        script, measure.run(COLLAPSE, "--kernel", "perf.txt", stdout="perf.folded")
        + measure.run(DRAW, "perf.folded"))
    imported = SAMPLY and followed_by(recording, measure.run(
        SAMPLY, "import", "--save-only", "--output", "samply.json.gz", "perf.data"))
    return script, drawn, imported


def row(name, recordings, our_seconds):
    if not recordings or not recordings[0]:
        return [name] + [None] * 5
    typical = measure.median(recordings)
    return [name, typical.cpu_seconds, typical.cpu_seconds / our_seconds, typical.percent_of_target,
            typical.finish_seconds, typical.peak_mib]


def main():
    with recorders.loaded_nginx() as server:
        results = measure.rounds({"ours": partial(our_way, server),
                                  "perf": recorders.PERF and partial(perf_ways, server)}, ROUNDS)
    ours, profiles = zip(*results["ours"])
    script, drawn, imported = zip(*results["perf"]) if results["perf"] else [None] * 3
    our_seconds = measure.median(ours).cpu_seconds
    ways = {OURS: ours, "perf record, perf script": script, "The same and the Perl scripts": drawn,
            "perf record, samply import": imported}
    measure.table(
        "Recording nginx for 10 s",
        ["", "CPU s", "Times ours", "While sampling, % of target's CPU", "Seconds to finish",
         "Peak MiB"], [row(name, recordings, our_seconds) for name, recordings in ways.items()])
    totals = {key: sum(profile["quality"][key] for profile in profiles)
              for key in ("lost", "incomplete", "unknown")}
    print(f"\nOf our {sum(profile['samples'] for profile in profiles):,} samples: "
          + ", ".join(f"{count:,} {key}" for key, count in totals.items()))


if __name__ == "__main__":
    main()
