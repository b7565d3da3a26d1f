"""Made-up recordings with a log of times, written as docs/formats.md lays the stored form out."""

import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from support.made_profiles import KERNEL, message, varint

SLICE_US = 125_000
WAIT, BEGAN_EARLIER, UNFINISHED, CONTINUES = 1, 2, 4, 8
INTERRUPT, OUTSIDE = 1, 2


@dataclass(frozen=True)
class Waker:
    stack: tuple
    tid: int
    flags: int = 0


@dataclass(frozen=True)
class Entry:
    """Times are microseconds. A frame is NAME, NAME@MODULE, NAME_[k] or a [marker]."""

    stack: tuple  # the command, then from the root to the leaf
    tid: int
    start: int
    length: int = 0  # a sample has none, and weighs 1 ms
    marks: int = 0
    waker: Waker = None

    @property
    def weight(self):
        return self.length or 1000

    def within(self, first, past):
        """Its weight between two times."""
        if not self.length:
            return self.weight * (first <= self.start < past)
        return max(0, min(self.start + self.length, past) - max(self.start, first))


def packed(numbers):
    return b"".join(map(varint, numbers))


class Tables:
    def __init__(self):
        self.strings, self.locations, self.fields = {"": 0}, {}, []

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def location(self, frame, is_command):
        if (frame, is_command) not in self.locations:
            number = self.locations[frame, is_command] = len(self.locations) + 1
            name, _, module = frame.removesuffix(KERNEL).partition("@")
            kind = 2 if is_command else 1 if frame.endswith(KERNEL) else 3 * name.startswith("[")
            self.fields += [(3, message((1, number), (4, kind), (5, self.string(module)))),
                            (5, message((1, number), (2, self.string(name)))),
                            (4, message((1, number), (2, number), (4, message((1, number)))))]
        return self.locations[frame, is_command]

    def stack(self, stack):
        return packed(reversed([self.location(frame, not depth)
                                for depth, frame in enumerate(stack)]))


def count_rows(entries):
    rows = defaultdict(lambda: [0, 0])
    for entry in entries:
        first, last = entry.start // SLICE_US, (entry.start + max(0, entry.length - 1)) // SLICE_US
        rows[entry.stack, entry.tid, first][0] += 1
        for at in range(first, last + 1):
            rows[entry.stack, entry.tid, at][1] += entry.within(at * SLICE_US, (at + 1) * SLICE_US)
    return rows


def encode_log(entries, rows, tables, threshold):
    samples = {(stack, tid): number for number, (stack, tid, _) in enumerate(rows)}
    wakers, columns = {None: 0}, defaultdict(list)
    end = sample_weight = 0
    for entry in sorted(entries, key=lambda entry: (entry.tid, entry.start)):
        gap = entry.start - end
        for field, number in {5: samples[entry.stack, entry.tid], 6: 2 * abs(gap) - (gap < 0),
                              7: entry.length, 8: 0 if entry.length else 2 * (1000 - sample_weight),
                              9: entry.marks | bool(entry.length) * WAIT,
                              10: wakers.setdefault(entry.waker, len(wakers))}.items():
            columns[field].append(number)
        end, sample_weight = entry.start + entry.length, sample_weight if entry.length else 1000
    return message((1, 1000), (3, packed([threshold])),
                   *((4, message((1, tables.stack(waker.stack)), (2, waker.tid), (3, waker.tid),
                                 (4, waker.flags))) for waker in wakers if waker),
                   *((field, packed(numbers)) for field, numbers in columns.items()))


def write_timeline(path, entries, seconds, kind="wall", threshold=0, with_log=True):
    """With a threshold, the log is thinned out as a full one would be."""
    tables, rows = Tables(), count_rows(entries)
    types = [(1, message((1, tables.string(name)), (2, tables.string(unit))))
             for name, unit in (("samples", "count"), (kind, "microseconds"))]
    samples = [(2, message((1, tables.stack(stack)), (2, packed(values)),
                           *((3, message((1, tables.string(key)), (3, number)))
                             for key, number in (("pid", 100), ("tid", tid), ("slice", at)))))
               for (stack, tid, at), values in rows.items()]
    settings = {"format": 2, "event": kind, "kind": kind, "unit": "microseconds",
                "slice_ns": 1000 * SLICE_US, "knows_lost": 1, "known_flags": 7, "kernel": 2}
    comments = [(13, tables.string(f"#flamerig.{key}={value}")) for key, value in settings.items()]
    chance = random.Random(1)
    kept = [entry for entry in entries if chance.random() * threshold <= entry.weight]
    log = [(100, encode_log(kept, rows, tables, threshold))] if with_log else []
    Path(path).write_bytes(message(*types, *comments, (10, int(seconds * 1e9)), *samples,
                                   *tables.fields, *log,
                                   *((6, text.encode()) for text in tables.strings)))
    return path


SYSTEM_CALL = ("do_syscall_64_[k]",)
SLEEP = ("nanosleep@libc.so.6", *SYSTEM_CALL, "do_nanosleep_[k]", "schedule_[k]")
LOCK = ("pthread_mutex_lock@libc.so.6", *SYSTEM_CALL, "futex_wait_[k]", "schedule_[k]")
UNLOCK = ("pthread_mutex_unlock@libc.so.6", *SYSTEM_CALL, "futex_wake_[k]")
STALL_US, STALLS_AT_US = 50_000, (1_310_000, 3_310_000)
SWEEPER = Waker(("sweeper", "sweep", *UNLOCK), 104)


def clerk(number, length):
    """Serves a request about every 2 ms, and is held up by each sweep."""
    name, tid, chance = f"clerk-{number}", 101 + number, random.Random(number)
    now, stalls = 0, list(STALLS_AT_US)
    while now < length - 4000:
        nap = chance.randrange(1500, 2500)
        yield Entry((name, "serve", "next_request", *SLEEP, "[blocked]"), tid, now, nap)
        now += nap + 250
        if chance.random() < 0.25:
            yield Entry((name, "serve", "parse"), tid, now - 100)
        if stalls and now > stalls[0]:
            stack = (name, "serve", "find_price", *LOCK)
            woken = stalls.pop(0) + STALL_US + 300 * number
            waker = Waker((f"clerk-{number - 1}", "serve", "find_price", *UNLOCK), tid - 1)
            yield Entry((*stack, "[blocked]"), tid, now, woken - now,
                        waker=waker if number else SWEEPER)
            yield Entry((*stack, "[runnable]"), tid, woken, 200, CONTINUES)
            now = woken + 250


def periodic(name, tid, work, length):
    """Sleeps, apart from working through each stall."""
    timer = Waker(("swapper", "hrtimer_wakeup_[k]"), 0, INTERRUPT)
    now = 0
    for start in STALLS_AT_US:
        yield Entry((name, work, *SLEEP, "[blocked]"), tid, now, start - now, waker=timer)
        for at in range(start + 999, start + STALL_US, 1000):
            yield Entry((name, work, "checksum"), tid, at)
        now = start + STALL_US
    yield Entry((name, work, *SLEEP, "[blocked]"), tid, now, length - now, UNFINISHED)


def stalled_shop(seconds=4):
    """Three clerks, the sweeper that holds their lock, and a decoy that works at the same time."""
    length = seconds * 1_000_000
    join = ("shop", "main", "pthread_join@libc.so.6", *SYSTEM_CALL, "futex_wait_[k]", "[blocked]")
    return [Entry(join, 100, 0, length, BEGAN_EARLIER | UNFINISHED),
            *(entry for number in range(3) for entry in clerk(number, length)),
            *periodic("sweeper", 104, "sweep", length), *periodic("gauge", 105, "measure", length)]
