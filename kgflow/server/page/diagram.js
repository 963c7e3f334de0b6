// A flow as cards from left to right, with a wire from each output to the input that it feeds.

import { actionLink, el, localName } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const COLOURS = 5;

/** The utterance with the words that fill an input, call for a step or raise a doubt, marked. */
export function markedWords(utterance, flow) {
  const letters = [...utterance]; // spans count code points, and JavaScript's strings do not
  const doubted = flow.doubts.filter((doubt) => doubt.span).map((doubt) => doubt.span);
  // A doubt may cover a part of a value, or several, so words are cut wherever one starts or ends.
  function words(start, end) {
    const inside = doubted.flat().filter((place) => start < place && place < end);
    const cuts = [...new Set([start, ...inside, end])].sort((one, other) => one - other);
    return cuts.slice(1).map((to, place) => {
      const text = letters.slice(cuts[place], to).join("");
      return doubted.some((span) => span[0] < to && to <= span[1]) ? el("span.doubted", text) : text;
    });
  }
  const parts = [];
  let end = 0;
  for (const phrase of phrasesOf(flow)) {
    if (phrase.span[0] < end) continue;
    parts.push(words(end, phrase.span[0]));
    parts.push(el("ruby", mark(phrase, flow, words(...phrase.span)), el("rt", phrase.role)));
    end = phrase.span[1];
  }
  return el("p.words", parts, words(end, letters.length));
}

/** `actions` has the description of each action that the flow calls, by its IRI. */
export function diagram(flow, actions) {
  const columns = [];
  const sockets = { outputs: new Map(), inputs: [] };
  const depths = depthsOf(flow);
  for (const step of flow.steps) {
    (columns[depths.get(step.id)] ??= []).push(card(step, flow, actions.get(step.action), sockets));
  }
  const wires = document.createElementNS(SVG, "svg");
  const canvas = el(".canvas", wires, columns.reverse().map((cards) => el(".column", cards)));
  new ResizeObserver(() => drawWires(wires, sockets)).observe(canvas);
  return el(".diagram", flow.steps.length > 0 ? canvas : el("p.quiet", "Nothing to call."));
}

export const request = (action) => action.http && el("code.http", action.http);
export const writes = (action) => !action.read_only && el("span.badge.writes", "writes");

/** Each with what it does as its `role`, and its words where it has any. */
function operatorsOf(step) {
  const test = (each) => [each.field, each.op, each.value].filter((part) => part !== null).join(" ");
  const bare = (key, role) => (key in step ? [{ ...step.words?.[key], role }] : []);
  const named = (key, role) => [step[key] ?? []].flat().map((each) => ({ ...each, role: role(each) }));
  return [
    ...named("where", (each) => `where ${test(each)}`),
    ...named("order", (each) => `order by ${each.field} ${each.descending ? "descending" : "ascending"}`),
    ...bare("skip", `skip ${step.skip}`),
    ...bare("take", `take ${step.take}`),
    ...named("reduce", (each) => (each.field ? `${each.op} of ${each.field}` : each.op)),
    ...named("select", (each) => `select ${each.field}`),
    ...bare("each", step.each === step.id ? "for each value" : `for each result of ${step.each}`),
    ...named("if", (each) => `if ${test(each)}`),
    ...named("add", (each) => `add to ${each.field}`),
    ...named("remove", (each) => `remove from ${each.field}`),
  ];
}

function phrasesOf(flow) {
  const phrases = flow.steps.flatMap((step) => [
    ...(step.cue ? [{ ...step.cue, role: localName(step.action) }] : []),
    ...step.inputs.filter((input) => input.span).map((input) => ({ ...input, role: input.key })),
    ...operatorsOf(step).filter((operator) => operator.span),
  ]);
  return phrases.sort((one, other) => one.span[0] - other.span[0]);
}

function mark(phrase, flow, content = phrase.text) {
  const starts = [...new Set(phrasesOf(flow).map((each) => each.span[0]))];
  return el(`mark.colour${starts.indexOf(phrase.span[0]) % COLOURS}`, content);
}

/** How many steps each is from the end, so that a look-up stands just before its use. */
function depthsOf(flow) {
  const depths = new Map(flow.steps.map((step) => [step.id, 0]));
  for (const step of flow.steps.toReversed()) {
    for (const input of step.inputs.filter((each) => each.step)) {
      depths.set(input.step, Math.max(depths.get(input.step), depths.get(step.id) + 1));
    }
  }
  return depths;
}

const outputName = (input) => [input.output, input.field].filter(Boolean).join(".");

function card(step, flow, action, sockets) {
  const inputs = step.inputs.map((input) => {
    const title = action.inputs.find((port) => port.key === input.key)?.type_label;
    const row = el(".port", el("span.key", { title }, input.key), source(input, flow));
    if (input.step) {
      row.classList.add("wired");
      sockets.inputs.push([`${input.step} ${outputName(input)}`, row]);
    }
    return row;
  });
  const taken = flow.steps.flatMap((each) => each.inputs).filter((each) => each.step === step.id);
  const outputs = [...new Set(taken.map(outputName))].map((name) => {
    const row = el(".port.out.wired", el("span.key", name));
    sockets.outputs.set(`${step.id} ${name}`, row);
    return row;
  });
  const title = el(".title", el("span.id", step.id), actionLink(step.action, action.label), writes(action));
  return el(
    flow.goals.includes(step.action) ? ".step.goal" : ".step",
    el(".head", title, request(action)),
    step.cue && el(".port", el("span.key.quiet", "called for by"), mark(step.cue, flow)),
    inputs,
    operatorsOf(step).map((operator) =>
      el(".port.operator", el("span.key", operator.role), operator.span && mark(operator, flow)),
    ),
    outputs,
  );
}

function source(input, flow) {
  switch (input.from) {
    case "utterance": {
      const parsed = String(input.value ?? "too vague to resolve");
      return el("span.value", mark(input, flow), parsed !== input.text && el("small", parsed));
    }
    case "earlier":
      return el("span.value.quiet", `as before: ${input.label ?? input.value}`);
    case "step":
      return el("span.value.quiet", `from ${input.step}`);
    case "user":
      return el("span.badge.asks", "asks you");
    case "given":
      return el("span.value.quiet", `given ${localName(input.type)}`);
    default:
      return el("span.value.quiet", `default ${input.value}`);
  }
}

function drawWires(svg, { inputs, outputs }) {
  const origin = svg.getBoundingClientRect();
  const point = (row, side) => {
    const box = row.getBoundingClientRect();
    return [box[side] - origin.left, box.top + box.height / 2 - origin.top];
  };
  const paths = inputs.map(([name, row]) => {
    const [[x1, y1], [x2, y2]] = [point(outputs.get(name), "right"), point(row, "left")];
    const bend = Math.min((x2 - x1) / 2, 40);
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", `M${x1} ${y1} C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`);
    return path;
  });
  svg.replaceChildren(...paths);
}
