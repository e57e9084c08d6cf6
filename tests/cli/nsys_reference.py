"""The reports that join calls, work and ranges, by brute force, from the rows of an `Export`.

Each gives rows of cells in no particular order. Every range has an end, a plain text and no domain.
"""

import statistics
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal

from nsight_builder import PUSH_POP, START_END

STYLES = {PUSH_POP: "PushPop", START_END: "StartEnd"}
KERNELS = ("KERNEL",)
WORK = ("KERNEL", "MEMCPY", "MEMSET")


def tenths(value):
    return Decimal(float(value)).quantize(Decimal("0.1"), ROUND_HALF_UP)


def mean(values):
    return tenths(statistics.mean(values)) if values else ""


def figures(values):
    if not values:
        return ["", "", "", "", "0.0"]
    deviation = statistics.stdev(values) if values[1:] else 0
    median = statistics.median(values)
    return [mean(values), tenths(median), min(values), max(values), tenths(deviation)]


def length(event):
    return event["end"] - event["start"]


def thread(event):
    return event["globalTid"] >> 24 & 0xFFFFFF, event["globalTid"] & 0xFFFFFF


def contains(outer, inner):
    same_thread = outer["globalTid"] == inner["globalTid"]
    return same_thread and outer["start"] <= inner["start"] and inner["end"] <= outer["end"]


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups.items()


def tree(ranges):
    """Gives each range's parent, and its ids from the root down, or None where it has no root."""
    parents = {}
    for child in ranges:
        around = [other for other in ranges if other is not child and contains(other, child)]
        parents[child["id"]] = min(around, key=length)["id"] if around else None
    stacks = {}
    for own in parents:
        stack = [own]
        while parents[stack[0]] and parents[stack[0]] not in stack:
            stack.insert(0, parents[stack[0]])
        stacks[own] = None if parents[stack[0]] else stack
    return parents, stacks


def tree_cells(own, stack, children):
    if not stack:
        return ["", children, own, "", ""]
    parent = stack[-2] if stack[1:] else ""
    return [len(stack) - 1, children, own, parent, "".join(f":{step}" for step in stack)]


class Reference:
    def __init__(self, export):
        self.tables = export.rows
        self.strings = {number: text for text, number in export.strings.items()}
        numbered = enumerate(export.rows["NVTX_EVENTS"], 1)
        self.ranges = [{**row, "id": n} for n, row in numbered if row["eventType"] in STYLES]
        self.projected = [row for row in self.ranges if not row.get("endGlobalTid")]

    def work(self, kinds):
        return [row for kind in kinds for row in self.tables[f"CUPTI_ACTIVITY_KIND_{kind}"]]

    def launches(self, work):
        return [
            call
            for call in self.tables["CUPTI_ACTIVITY_KIND_RUNTIME"]
            if call["correlationId"] == work["correlationId"]
            and call["globalTid"] >> 24 == work["globalPid"] >> 24
        ]

    def pairs(self, kinds):
        return [(call, work) for work in self.work(kinds) for call in self.launches(work)]

    def name(self, kernel):
        return self.strings[kernel["demangledName"]]

    def nvtx_sum(self):
        total = sum(map(length, self.ranges))
        keyed = (((STYLES[r["eventType"]], ":" + r["text"]), length(r)) for r in self.ranges)
        for key, times in grouped(keyed):
            yield [tenths(100 * sum(times) / total), sum(times), len(times), *figures(times), *key]

    def nvtx_pushpop_trace(self):
        ranges = [row for row in self.ranges if row["eventType"] == PUSH_POP]
        parents, stacks = tree(ranges)
        for own in (row for row in ranges if stacks[row["id"]]):
            stack, name = stacks[own["id"]], ":" + own["text"]
            children = [length(row) for row in ranges if parents[row["id"]] == own["id"]]
            times = [length(own), sum(children), length(own) - sum(children)]
            place = [*thread(own), *tree_cells(own["id"], stack, len(children))]
            yield [own["start"], own["end"], *times, name, *place, "--" * len(stack[1:]) + name]

    def nvtx_gpu_proj_trace(self):
        parents, stacks = tree(self.projected)
        pairs = self.pairs(WORK)
        owned = {r["id"]: [w for call, w in pairs if contains(r, call)] for r in self.projected}
        for own in (row for row in self.projected if owned[row["id"]]):
            work = owned[own["id"]]
            start = min(row["start"] for row in work)
            times = [start, max(row["end"] for row in work) - start, own["start"], length(own)]
            launches = len({row["correlationId"] for row in work})
            children = sum(parents[other] == own["id"] for other in owned if owned[other])
            place = tree_cells(own["id"], stacks[own["id"]], children)
            style = STYLES[own["eventType"]]
            yield [":" + own["text"], *times, style, *thread(own), launches, *place]

    def nvtx_gpu_proj_sum(self):
        for key, rows in grouped(((row[0], row[5]), row) for row in self.nvtx_gpu_proj_trace()):
            _, _, spans, _, lengths, _, _, _, launches, levels, children, *_ = zip(*rows)
            means = [mean(launches), mean([n for n in levels if n != ""]), mean(children)]
            totals = [sum(spans), sum(lengths), len(rows)]
            yield [*key, *totals, *figures(spans), sum(launches), *means]

    def kernels_by_range(self):
        for kernel in self.work(KERNELS):
            if not self.launches(kernel):
                yield ("", "", "", "", self.name(kernel)), (None, kernel)
            for call in self.launches(kernel):
                around = [row for row in self.projected if contains(row, call)]
                for own in around:
                    key = ":" + own["text"], STYLES[own["eventType"]], *thread(call)
                    yield (*key, self.name(kernel)), (own["id"], kernel)
                if not around:
                    yield ("", "", *thread(call), self.name(kernel)), (None, kernel)

    def nvtx_kern_sum(self):
        for key, pairs in grouped(self.kernels_by_range()):
            counts = len({own for own, _ in pairs if own}), len({id(k) for _, k in pairs})
            times = [length(kernel) for _, kernel in pairs]
            yield [*key[:4], *counts, sum(times), *figures(times), key[4]]

    def cuda_kern_exec_sum(self):
        keyed = (
            ((*thread(c), k["deviceId"], self.strings[c["nameId"]], self.name(k)), (c, k))
            for c, k in self.pairs(KERNELS)
        )
        for key, pairs in grouped(keyed):
            total = [max(c["end"], k["end"]) - c["start"] for c, k in pairs]
            queued = [k["start"] - c["end"] for c, k in pairs if k["start"] >= c["end"]]
            measures = total, [length(c) for c, _ in pairs], queued, [length(k) for _, k in pairs]
            cells = [cell for times in measures for cell in figures(times)]
            yield [*key[:3], len(pairs), len(queued), *cells, *key[3:]]
