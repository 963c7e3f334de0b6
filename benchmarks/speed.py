"""Speed and memory, as ratios measured in one run: python -m benchmarks.speed UTTERANCES."""

import json
import sys
from pathlib import Path
from statistics import fmean, median, quantiles

from benchmarks.timing import forward_pass, process, seconds

UTTERANCE = "get me a taxi to my next meeting"
_COLD_RUNS = 7


def cold() -> None:
    runs = [
        (process("-c", "import torch"), process("-m", "kgflow", "plan", UTTERANCE))
        for _ in range(_COLD_RUNS)
    ]
    torch, plan = (median(run[side][0] for run in runs) for side in (0, 1))
    memory = max(plan_run[1] for _, plan_run in runs)
    print(
        f"cold plan {plan:.2f} s, import torch {torch:.2f} s: {plan / torch:.2f}x, {memory:.0f} MB"
    )


def warm(utterances: list[str]) -> None:
    import kgflow

    planner = kgflow.Planner(kgflow.load())
    # Half warm the planner, and the half that is timed is new to it.
    for utterance in [UTTERANCE, *utterances[::2]]:
        planner.plan(utterance)
    for name, timed in (("new utterances", utterances[1::2]), (repr(UTTERANCE), [UTTERANCE] * 200)):
        passes, plans = zip(
            *((forward_pass(planner, u), seconds(planner.plan, u)) for u in timed), strict=True
        )
        print(
            f"warm plan, {name}: mean {fmean(plans) * 1e3:.1f} ms "
            f"(95% under {quantiles(plans, n=20)[-1] * 1e3:.1f}), "
            f"forward pass {fmean(passes) * 1e3:.1f} ms: {fmean(plans) / fmean(passes):.2f}x"
        )


if __name__ == "__main__":
    cold()  # first, as a child's peak memory counts what it was forked from
    warm([json.loads(line)["text"] for line in Path(sys.argv[1]).read_text("utf-8").splitlines()])
