import random

from conftest import python

import kgflow

UTTERANCES = ["get me a taxi to my next meeting", "email Ana and Ben", "cancel lunch and email Ana"]
IN_EIGHT_THREADS = """
import datetime, sys, threading
from concurrent.futures import ThreadPoolExecutor
import kgflow

catalog = kgflow.load(sys.argv[1])
planner = kgflow.Planner(catalog)
together = threading.Barrier(8)

def answers(_):
    together.wait()
    now = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
    plans = [planner.plan(utterance, k=6, now=now) for utterance in sys.argv[2:]]
    return repr([*plans, kgflow.flows(catalog, goal="send_email")])

with ThreadPoolExecutor(8) as pool:
    print(*set(pool.map(answers, range(8))), sep="\\n")
"""


def test_threads_hash_seeds_and_triple_order_change_nothing(tmp_path):
    triples = kgflow.load().to_graph().serialize(format="nt").splitlines()
    answers = []
    for seed in (1, 2):
        random.Random(seed).shuffle(triples)
        path = tmp_path / f"{seed}.nt"
        path.write_text("\n".join(triples) + "\n", "utf-8")
        answers += python(
            IN_EIGHT_THREADS, path, *UTTERANCES, PYTHONHASHSEED=str(seed)
        ).splitlines()
    assert len(answers) == 2
    assert answers[0] == answers[1]
    assert "next_event" in answers[0]
