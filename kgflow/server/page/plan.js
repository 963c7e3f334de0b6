// The plan view: ranked flows for an utterance or a goal, the dropped ones, and corrections.

import { get, post } from "./api.js";
import { diagram, markedWords } from "./diagram.js";
import { $, count, el, fill, localName, notice, route, showing } from "./dom.js";

const FIRST_FLOWS = 3;
const MORE_FLOWS = 5;
const MOST_DROPPED = 20;
const STATUS = { out_of_scope: "Out of scope.", no_flow: "No flow.", cut_short: "Cut short." };

const form = $("#ask");
const show = showing($("#plan-result"));
let asked;

export function showPlan({ parameters: { q: utterance = "", goal, k = FIRST_FLOWS }, state }) {
  const chip = (text) => el("a.chip", { href: route("plan", { q: text }) }, text);
  fill($("#examples"), !utterance && !goal && state.examples.map(chip));
  if (utterance !== asked) form.utterance.value = utterance; // a reload keeps what is being typed
  asked = utterance;
  form.onsubmit = (event) => {
    event.preventDefault();
    const next = route("plan", { q: form.utterance.value });
    if (location.hash === next) show(build);
    location.hash = next;
  };

  async function build() {
    if (!utterance && !goal) return el("p.quiet.empty", "Flows appear here, best first. Nothing is run.");
    const request = { k: Number(k), explain: true, goal, ...(utterance && { utterance }) };
    const plan = await post(utterance ? "plan" : "flows", request);
    const actions = await describeActions(plan);
    const canMark = utterance && state.takes_corrections;
    // With another goal, the flows that stood above the right one are those planned without it.
    const offered = async () => (goal ? await post("plan", { utterance }) : plan).flows;
    const more = route("plan", { q: utterance, goal, k: Math.min(Number(k) + MORE_FLOWS, 100) });
    return [
      goal && goalNote(actions.get(goal)?.label ?? localName(goal), utterance),
      remarks(plan),
      plan.flows.map((flow, place) =>
        flowCard(plan, flow, place, actions, canMark && markButton(utterance, flow, offered))),
      el(".row", plan.flows.length === Number(k) && el("a.button", { href: more }, "More flows"),
        utterance && goalPicker(utterance)),
      dropped(plan, actions),
    ];
  }
  show(build);
}

async function describeActions(plan) {
  const flows = [...plan.flows, ...plan.dropped.slice(0, MOST_DROPPED).map((each) => each.flow)];
  const iris = new Set(flows.flatMap((flow) => flow.steps.map((step) => step.action)));
  const actions = await Promise.all([...iris].map((name) => get("action", { name, limit: 0 })));
  return new Map(actions.map((action) => [action.iri, action]));
}

function goalNote(label, utterance) {
  const back = utterance && el("a", { href: route("plan", { q: utterance }) }, "Let kgflow choose");
  return el("p.quiet", `Flows for “${label}”. `, back);
}

function remarks(plan) {
  return [
    plan.status !== "ok" && notice("warn", STATUS[plan.status], plan.reasons ?? []),
    plan.left_out?.map((part) => notice("warn", `Left out “${part.text}”.`, part.reason)),
    plan.flows.length > 0 && !plan.complete &&
      notice("warn", "The search reached its limit.", "There may be better flows than these."),
  ];
}

function flowCard(plan, flow, place, actions, button) {
  const measure = plan.utterance ? `score ${flow.score.toFixed(2)}` : count(flow.steps.length, "call");
  const title = plan.utterance
    ? markedWords(plan.utterance, flow)
    : el("p.words", flow.steps.map((step) => localName(step.action)).join(" → "));
  const top = el(".top", el("span.rank", String(place + 1)), title, el("span.score", measure), button);
  return el("article.flow", top, doubts(flow), diagram(flow, actions));
}

function doubts(flow) {
  if (flow.doubts.length === 0) return null;
  const effect = flow.steps.some((step) => step.writes)
    ? "It writes nothing until a person confirms it."
    : "Its answer may not be what was asked for.";
  const item = ({ text, reason }) => el("li", text && [el("q", text), " "], reason);
  const title = el("strong", `${count(flow.doubts.length, "doubt")}. ${effect}`);
  return el(".notice.warn.doubts", title, el("ul", flow.doubts.map(item)));
}

function markButton(utterance, right, offered) {
  const holder = el(".mark");
  async function save() {
    fill(holder, el("span.quiet", "Saving…"));
    try {
      const { file } = await post("corrections", { utterance, right, shown: await offered() });
      fill(holder, el("span.saved", { title: file }, "✓ Saved for kgflow train"));
    } catch (error) {
      fill(holder, el("span.failed", error.message));
    }
  }
  return fill(holder, el("button", { onclick: save }, "This is right"));
}

function goalPicker(utterance) {
  const options = el(".options");
  const list = showing(options);
  const option = (action) =>
    el("a.chip", { href: route("plan", { q: utterance, goal: action.iri }) }, action.label);
  const search = ({ target: { value } }) =>
    list(async () => {
      const { items } = await get("actions", { search: value, limit: 12 });
      return items.filter((action) => !action.helper).map(option);
    });
  const placeholder = "Meant another action? Search for it";
  const input = el("input", { type: "search", placeholder, ariaLabel: placeholder, oninput: search, onfocus: search });
  return el(".picker", input, options);
}

function dropped(plan, actions) {
  if (plan.dropped.length === 0) return null;
  const card = ({ shape, message, flow }, place) =>
    el("details.flow.dropped", { open: place === 0 },
      el("summary", el("code", shape), el("span", message)),
      diagram(flow, actions));
  const hidden = plan.dropped.length - MOST_DROPPED;
  return [
    el("h2", `${count(plan.dropped.length, "flow")} dropped by a shape`),
    plan.dropped.slice(0, MOST_DROPPED).map(card),
    hidden > 0 && el("p.quiet", `And ${hidden} more.`),
  ];
}
