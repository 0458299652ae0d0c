// What the side panel says of one step, or of one edge.
const percent = (share) => `${Math.round(100 * share)}%`;
const heading = (text) => make("h3", {}, text);
const row = (attributes, label, aside) => make("button", { class: "row", ...attributes },
  make("span", {}, label), aside && quiet(aside, "span"));
const stepRow = (number) => row({ "data-step": number }, steps[number].label);
const remaining = (count) => count > 0 && quiet(`${count} more are in graph.json.`);

function quoted(numbers, kind = "") {
  return make("div", { class: `said ${kind}` }, numbers.map((number) => {
    const [text, place, href] = quotes[number];
    const source = href ? make("a", { href, target: "_blank", rel: "noreferrer" }, place) : place;
    return make("figure", {}, make("blockquote", { dir: "auto" }, text), quiet(source, "figcaption"));
  }));
}

function edgeRow(from, to, named) {
  const number = edges.findIndex((edge) => edge.from === from && edge.to === to);
  const { confidence, agree, disagree, by_person } = edges[number];
  const basis = by_person ? "a person" : percent(confidence);
  return row({ "data-edge": number }, steps[named].label, `${basis} · ${agree} for, ${disagree} against`);
}

function describeStep(number) {
  const step = steps[number];
  const earlier = (others) => others.map((other) => edgeRow(other, number, other));
  const later = edges.filter((edge) => edge.from === number).map(({ to }) => edgeRow(number, to, to));
  const part = (title, content) => content.length > 0 && [heading(title), content];
  const details = (kind) => step.details.filter(([own]) => own === kind).map(([, quote, against]) => [
    quoted([quote], kind),
    against !== undefined && [make("p", { class: "mark" }, "Another source disagrees:"), quoted([against], "against")],
  ]);
  return [
    make("h2", { dir: "auto" }, step.label),
    step.by_person && make("p", { class: "mark" }, `Changed by a person: ${step.by_person.join(", ")}.`),
    step.options && quiet(`Options: ${step.options.join(", ")}.`),
    step.optional && quiet("It may be skipped."),
    step.repeats && quiet("It is often done more than once."),
    part("Do this or another, not both", step.rivals.map(stepRow)),
    step.requires.map((term, at) => part(at ? "Or after" : "Comes after", earlier(term))),
    part("Comes after these, if they are done", earlier(step.after)),
    part("Comes before", later),
    ["warning", "amount", "time"].map((kind) => part(`${kind}s`, details(kind))),
    heading("Quotes"),
    step.quotes.map((quote) => quoted([quote])),
    step.mentions ? remaining(step.mentions - step.quotes.length) : quiet("No source mentions this step."),
  ];
}

function describeEdge(number) {
  const edge = edges[number];
  const side = (name, count) => [
    heading(`${name}: ${count} ${count === 1 ? "source" : "sources"}`),
    edge[name].map((pair) => quoted(pair, name)),
    edge[name].length > 0 && remaining(count - edge[name].length),
  ];
  return [
    make("h2", {}, stepRow(edge.from), quiet("comes before", "span"), stepRow(edge.to)),
    steps[edge.to].after.includes(edge.from) && quiet("Only if the first is done at all."),
    edge.by_person
      ? make("p", { class: "mark" }, "A person requires this order.")
      : make("p", {}, `${percent(edge.confidence)} confidence`),
    edge.necessity && make("p", {}, `The language model takes this order for ${
      edge.necessity === "needed" ? "needed" : "only usual"}: ${edge.reason}`),
    side("for", edge.agree),
    side("against", edge.disagree),
  ];
}
