"""`kgflow run`."""

import json
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

import kgflow
from kgflow.cli import options
from kgflow.cli.setup import Setup, history_of
from kgflow.cli.terminal import emit, note, refuse_to_overwrite_inputs
from kgflow.core.flow import Plan
from kgflow.core.run import CALL_TIMEOUT, Outcome, Run, RunStatus
from kgflow.formats.json import plan_json
from kgflow.formats.runs import results_text, run_json
from kgflow.formats.text import left_out_notes, plan_text

if TYPE_CHECKING:
    from kgflow.execution.history import History

_OFFERED, _MOST_OFFERED = 5, 100


def _values(ctx: click.Context, _: click.Parameter, pairs: Sequence[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for key, equals, value in (pair.partition("=") for pair in pairs):
        if not key or not equals:
            raise click.BadParameter("write it as KEY=VALUE.")
        values.setdefault(key.strip(), []).append(value)
    return values


@click.command()
@click.argument("words", nargs=-1, metavar="[UTTERANCE]")
@click.option("--goal", metavar="ACTION", help="The action to carry out.")
@click.option(
    "--set",
    "values",
    multiple=True,
    callback=_values,
    metavar="KEY=VALUE",
    help="A value for an input, also as ACTION.KEY. Repeatable.",
)
@click.option("--choose", is_flag=True, help="List the flows first, and ask which is right.")
@click.option(
    "--flow",
    "number",
    type=click.IntRange(1, _MOST_OFFERED),
    metavar="N",
    help="Run the Nth flow of `kgflow plan`, despite its doubts, and mark it as right.",
)
@click.option(
    "--ratings",
    metavar="FILE",
    help="Where a chosen flow is saved for `kgflow train`.  [env var: KGFLOW_RATINGS]",
)
@click.option(
    "-y", "--yes", is_flag=True, help="Consent to each write. It settles no choice and no doubt."
)
@click.option("--dry-run", is_flag=True, help="Make the reads, and only show the writes.")
@click.option("--sandbox", is_flag=True, help="Use sample servers on this machine, and no others.")
@click.option("--resume", metavar="RUN", help="Go on with a run that stopped.")
@click.option(
    "--outcome",
    type=click.Choice(["done", "not-done"]),
    help="With --resume: what became of the write whose outcome is unknown.",
)
@click.option("--config", metavar="FILE", help="The accounts.  [env var: KGFLOW_CONFIG]")
@click.option(
    "--call-timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=CALL_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="How long one call may take.",
)
@options.now
@options.setup(options.shapes, options.model)
@options.output("text", "json", "turtle")
def run(
    words: tuple[str, ...],
    goal: str | None,
    values: dict[str, list[str]],
    choose: bool,
    number: int | None,
    ratings: str | None,
    yes: bool,
    dry_run: bool,
    sandbox: bool,
    resume: str | None,
    outcome: str | None,
    config: str | None,
    call_timeout: float,
    now: datetime | None,
    setup: Setup,
    format: str,
    output: Path | None,
) -> None:
    """Carry out the best flow. Each write is shown first, and needs your consent.

    \b
      kgflow run --sandbox "email Ana that I'm late for our next meeting"
      kgflow run --choose "get me a taxi to my next meeting"
      kgflow run --goal add_contact --set name=Maria --set address=maria@example.org
    """
    from kgflow.cli.choosing import Chooser  # other commands start faster without the runner
    from kgflow.cli.prompts import Prompts

    if bool(words or goal) == bool(resume):
        raise click.UsageError("Give an utterance, --goal ACTION, or else --resume RUN.")
    if (outcome and not resume) or (dry_run and resume):
        raise click.UsageError("--outcome goes with --resume, and --dry-run does not.")
    if (choose and number) or (resume and (choose or number)):
        raise click.UsageError("Give only one of --choose, --flow and --resume.")
    prompts = Prompts(yes=yes, outcome=outcome == "done" if outcome else None)
    if choose and not prompts.attended:
        raise click.UsageError("--choose needs a terminal. See `kgflow plan`, and give --flow N.")
    if output:
        refuse_to_overwrite_inputs(output)
    history = history_of(sandbox)
    if resume and not setup.catalogs:
        setup = setup.as_noted(history.notes(resume))
    catalog = setup.load_catalog()
    planner = setup.planner(catalog) if words else None

    @cache
    def plan_for(goal: str | None) -> Plan:
        k = max(_OFFERED, number or 0)
        if planner:
            return planner.plan(" ".join(words), k=k, now=now, goal=goal, given=values)
        return setup.flows(catalog, goal=goal, given=values, k=k)

    chooser = Chooser(plan_for, prompts, ratings, config, is_trial=dry_run or sandbox)
    if not resume:
        plan = plan_for(goal)
        if choose:
            plan = chooser.by_asking(plan) or _stop_unchosen()
        elif number and plan.flows:
            plan = chooser.by_number(plan, number)
        _announce(plan, history, format, output)
    if sandbox:
        note("In the sandbox, all data is made up and nothing leaves this machine.")

    with kgflow.sandbox(now) if sandbox else nullcontext(kgflow.Accounts.load(config)) as accounts:
        runner = kgflow.Runner(
            catalog, prompts, accounts=accounts, history=history, timeout=call_timeout
        )

        def carry_out(plan: Plan) -> Run:
            prompts.goals = plan.flows[0].goals
            prompts.offers_others, prompts.wants_others = bool(words), False
            if dry_run and plan.flows[0].writes:
                prompts.show_doubts(plan.flows[0])
            return runner.run(plan, values=values, now=now, dry_run=dry_run, notes=setup.notes())

        done = runner.resume(resume, values=values) if resume else carry_out(plan)
        while prompts.wants_others and (other := chooser.by_asking(plan_for(goal))):
            done = carry_out(other)
    _finish(done, format, output, sandbox=sandbox, attended=prompts.attended)


def _stop_unchosen() -> NoReturn:
    note("Stopped. No flow was chosen, so nothing was run.")
    sys.exit(1)


def _announce(plan: Plan, history: "History", format: str, output: Path | None) -> None:
    if not plan.flows:
        emit(
            [json.dumps(plan_json(plan), indent=2) if format == "json" else plan_text(plan)], output
        )
        sys.exit(1)
    for id in history.unsettled():
        note(f"Run {id} has a write whose outcome is unknown. Settle it with --resume {id}.")
    for remark in left_out_notes(plan):
        note(remark)


def _finish(run: Run, format: str, output: Path | None, *, sandbox: bool, attended: bool) -> None:
    if run.status is RunStatus.STOPPED:
        refused = run.calls and run.calls[-1].outcome is Outcome.NOT_SENT and run.trace
        remedy = " Give it with --yes." if refused and not attended else ""
        note(f"Stopped. {run.reason}{remedy}")
        if run.trace and not sandbox:
            note(f"To go on: kgflow run --resume {run.id}")
    elif run.status is RunStatus.DRY_RUN:
        note("This was a dry run: nothing was written.")
    if format == "json":
        emit([json.dumps(run_json(run), indent=2)], output)
    elif format == "turtle":
        emit([run.to_graph().serialize(format="turtle").rstrip()], output)
    elif text := results_text(run):
        emit([text], output)
    sys.exit(1 if run.status is RunStatus.STOPPED else 0)
