"""What the Python suites share: their settings, and timing two sides in turns."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Suite:
    host: str
    warm_ups: int
    extension: str
    rows: int
    runs: int
    threads: int
    tables: list[str]
    comparisons: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def from_stdin(cls, host: str, warm_ups: int = 1) -> "Suite":
        return cls(host, warm_ups, **json.load(sys.stdin))

    def compare(
        self,
        work: str,
        ours: Callable[[], object],
        rival: str,
        theirs: Callable[[], object],
        target: float,
    ) -> None:
        our_times, their_times = [], []
        for _ in range(self.warm_ups + self.runs):
            start = time.perf_counter()
            our_result = ours()
            middle = time.perf_counter()
            their_result = theirs()
            our_times.append(middle - start)
            their_times.append(time.perf_counter() - middle)
            if our_result != their_result:
                sys.exit(f"{work} gives {our_result}, but {rival} gives {their_result}")
        times = {"ours": our_times[-self.runs :], "theirs": their_times[-self.runs :]}
        row = {"host": self.host, "work": work, "rival": rival, "target": target}
        self.comparisons.append(row | times)

    def report(self) -> None:
        json.dump(self.comparisons, sys.stdout)
