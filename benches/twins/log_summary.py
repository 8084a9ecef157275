"""programs/examples/log_summary.lox, as one would write it in Python."""

import re
import sys
from collections import Counter
from collections.abc import Iterable

REQUEST = re.compile(r'^\S+ \S+ \S+ \[([^:]+:\d\d)[^\]]*\] "\S+ ([^ ?"]+)[^"]*" (\d{3}) (\d+|-)')


def report(lines: Iterable[str]) -> None:
    # Counting is faster in plain dictionaries than in a Counter.
    hours: dict[str, int] = {}
    paths: dict[str, int] = {}
    statuses: dict[str, int] = {}
    total = skipped = 0
    for line in lines:
        request = REQUEST.match(line)
        if request is None:
            skipped += 1
            continue
        hour, path, status, size = request.groups()
        hours[hour] = hours.get(hour, 0) + 1
        paths[path] = paths.get(path, 0) + 1
        statuses[status] = statuses.get(status, 0) + 1
        total += 0 if size == "-" else int(size)

    print(f"{sum(paths.values())} requests, {total} bytes, {skipped} other lines")
    for name, counts in [("statuses", statuses), ("paths", paths), ("hours", hours)]:
        print(f"The commonest {name}:")
        for key, count in Counter(counts).most_common(5):
            print(f"{count:9} {key}")


with open(sys.argv[1], encoding="utf-8") as log:
    report(log)
