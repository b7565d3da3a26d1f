"""The CPU time of `profile flame` on folded stacks, beside flamegraph.pl's and as the input grows.

Both read standard input and write standard output, with their defaults. Ours also compresses and
embeds the whole profile, which flamegraph.pl does not.
"""

import tempfile
from functools import partial
from pathlib import Path

from support import many_stacks, measure
from support.product import PROFILE

STACKS = 100_000
PERL = measure.peer("flamegraph.pl")
# One run of flamegraph.pl takes longer than all of ours together.
PERL_REPEATS = 1


def cost_of(command, folded):
    return measure.run(*command, stdin=folded, stdout=folded.with_suffix(".svg"))


def main(directory):
    speed, growth = [], []
    for shape in many_stacks.SHAPES:
        inputs = {count: many_stacks.write(directory / f"{count}.folded", shape, count)
                  for count in (STACKS // 10, STACKS)}
        ours = measure.interleaved({count: partial(cost_of, (PROFILE, "flame"), folded)
                                    for count, folded in inputs.items()}, 3 * measure.REPEATS)
        small, large = ours.values()
        perl = measure.interleaved({"perl": PERL and partial(cost_of, (PERL,), inputs[STACKS])},
                                   PERL_REPEATS)["perl"]
        speed.append([shape, inputs[STACKS].stat().st_size / 1e6, large.cpu_seconds,
                      perl and perl.cpu_seconds,
                      measure.ratio(perl and perl.cpu_seconds, large.cpu_seconds),
                      large.peak_mib, perl and perl.peak_mib])
        growth.append([shape, small.cpu_seconds, large.cpu_seconds,
                       large.cpu_seconds / small.cpu_seconds])
    measure.table(f"`flame` on {STACKS:,} distinct stacks",
                  ["Stacks", "Input MB", "Our CPU s", "flamegraph.pl's", "Times as fast",
                   "Our peak MiB", "flamegraph.pl's"], speed)
    measure.table("Ten times the stacks",
                  ["Stacks", f"CPU s for {STACKS // 10:,}", f"For {STACKS:,}", "Ratio"], growth)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
