// The SPARQL view: the named queries to start from, and an answer as a table or as Turtle.

import { get, sparql } from "./api.js";
import { $, count, el, localName, route, showing } from "./dom.js";

const FIRST = "unsupplied";
const MOST_ROWS = 500;
const LARGE = 200;
// Unbound, these grow with the square of the catalog. On a large one they start with one value.
const SQUARE = { feeds: ["producer", "actions"], reachable: ["type", "types"] };

const form = $("#query");
const showNames = showing($("#named-queries"));
const showResult = showing($("#query-result"));
let opened;

export function showSparql({ parameters: { name = FIRST }, state }) {
  const run = () => showResult(() => answer(form.sparql.value, state.prefixes));
  form.onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  };
  showNames(async () => {
    const queries = await get("queries");
    // A reload of the catalog, or a look at another view, must not cost the user their edits.
    if (name !== opened) form.sparql.value = await starter(name, queries[name] ?? "", state);
    opened = name;
    return Object.keys(queries).map((each) =>
      el("a.chip", { href: route("sparql", { name: each }), ariaCurrent: each === name }, each));
  });
}

async function starter(name, text, state) {
  if (!Object.hasOwn(SQUARE, name) || state.actions < LARGE) return text;
  const [variable, kind] = SQUARE[name];
  const { items } = await get(kind, { limit: 1 });
  return text.replace("# bindings", () => `VALUES ?${variable} { <${items[0]?.iri}> }`);
}

async function answer(query, prefixes) {
  const reply = await sparql(query);
  if (reply.headers.get("Content-Type").startsWith("text/turtle")) return el("pre", await reply.text());
  const { head, results, boolean } = await reply.json();
  if (!results) return el("pre", String(boolean));
  const rows = results.bindings;
  const row = (terms) => el("tr", head.vars.map((name) => el("td", cell(terms[name], prefixes))));
  return [
    el("h2", count(rows.length, "row"), rows.length > MOST_ROWS && `, of which the first ${MOST_ROWS}`),
    el(".table", el("table",
      el("thead", el("tr", head.vars.map((name) => el("th", name)))),
      el("tbody", rows.slice(0, MOST_ROWS).map(row)))),
  ];
}

function cell(term, prefixes) {
  if (term?.type === "bnode") return el("code.quiet", `_:${term.value.slice(0, 8)}`);
  if (term?.type === "triple") return JSON.stringify(term.value);
  if (term?.type !== "uri") return term?.value;
  const local = localName(term.value);
  const prefix = Object.keys(prefixes).find((each) => prefixes[each] + local === term.value);
  return el("code", { title: term.value }, prefix === undefined ? `<${term.value}>` : `${prefix}:${local}`);
}
