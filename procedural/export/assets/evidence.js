// What the panel says of a step, an edge or a gate.
const DOUBTFUL = 0.7;
const corrections = {};  // The editor's buttons, by what they correct.
const part = (title, content) => content.length > 0 && [make("h3", {}, title), content];
const remaining = (count) => count > 0 && quiet(`${count} more are in graph.json.`);

function quoted(numbers, kind, buttons) {
  return make("div", { class: `said ${kind}` }, numbers.map((number) => {
    const [text, place, href] = quotes[number];
    const source = href ? make("a", { href, target: "_blank", rel: "noreferrer" }, place) : place;
    return make("figure", {}, make("blockquote", { dir: "auto" }, text), quiet([source, buttons], "figcaption"));
  }));
}

function edgeRow(from, to, named) {
  const number = edgeOf(from, to), { agree, disagree, by_person } = edges[number];
  const basis = by_person ? "a person says so" : `${agree} for, ${disagree} against`;
  return row({ "data-edge": number }, steps[named].label, basis);
}

function describeWays(number) {
  const { requires, after } = steps[number];
  const earlier = (others) => others.map((other) => edgeRow(other, number, other));
  const title = (term, at) => `${at ? "Or else" : "Comes"} after${term.length > 1 ? " all of these" : ""}`;
  return [
    requires.map((term, at) => part(title(term, at), earlier(term))),
    part("Comes after these, if they are done", earlier(after)),
  ];
}

function describeStep(number) {
  const step = steps[number];
  const later = edges.filter((edge) => edge.from === number).map(({ to }) => edgeRow(number, to, to));
  const said = (quote, kind) => quoted([quote], kind, corrections.quote?.(step, quotes[quote], kind));
  const details = (kind) => step.details.filter(([own]) => own === kind).map(([, quote, against]) => [
    said(quote, kind),
    against !== undefined && [make("p", { class: "mark" }, "Another source disagrees:"), quoted([against], "against")],
  ]);
  return [
    make("h2", { dir: "auto" }, step.label),
    step.by_person && make("p", { class: "mark" }, `Changed by a person: ${step.by_person.join(", ")}.`),
    step.wordings && quiet(`Also called: ${step.wordings.join("; ")}.`),
    step.options && quiet(`Options: ${step.options.join(", ")}.`),
    step.optional && quiet(method.required.includes(number) ? "This method cannot skip it." : "It may be skipped."),
    step.repeats && quiet("It is often done more than once."),
    step.takes && quiet(`It usually takes ${step.takes}.`),
    corrections.step?.(step),
    part("Warnings", details("warning")),
    part("Do this or another, not both", step.rivals.map((rival) => stepRow(rival))),
    describeWays(number),
    part("Comes before", later),
    make("h3", {}, `Quotes, from ${counted(step.mentions, "source")}`),
    step.quotes.map((quote) => said(quote, "")),
    remaining(step.mentions - step.quotes.length),
    part("Amounts", details("amount")),
    part("Times", details("time")),
  ];
}

function describeGate(number) {
  const isChoice = steps[number].requires.length > 1;
  return [
    make("h2", {}, quiet("What comes before", "span"), stepRow(number)),
    isChoice && make("p", {}, "OR means that any one of these ways is enough."),
    steps[number].requires.some((term) => term.length > 1)
      && make("p", {}, "AND means that all the steps which meet there come first, in whatever order."),
    describeWays(number),
  ];
}

function sureness({ agree, disagree, confidence, by_person }) {
  if (by_person) return "A person requires this order.";
  if (!agree && !disagree) return "No source has both steps, so this order is only inferred.";
  if (agree + disagree === 1) return "Only one source has both steps, so the order is unsure.";
  const tally = `This order is kept by ${agree} of the ${counted(agree + disagree, "source")} with both steps.`;
  if (confidence >= DOUBTFUL) return tally;
  if (disagree || agree < 3) return `${tally} That is too few to be sure of it.`;
  return `${tally} It is still unsure that the second needs the first: the order may be only a habit,`
    + " or come from another step between them.";
}

function describeEdge(number) {
  const edge = edges[number];
  const side = (name, title, count) => part(`${title}: ${counted(count, "source")}`,
    edge[name].map((pair) => quoted(pair, name)).concat(remaining(count - edge[name].length) || []));
  return [
    make("h2", {}, stepRow(edge.from), quiet("comes before", "span"), stepRow(edge.to)),
    edge.disagree > 0 && make("p", { class: "note" },
      make("strong", {}, `The sources disagree: ${edge.disagree} ${edge.disagree === 1 ? "has" : "have"} it the other way round.`)),
    make("p", {}, sureness(edge)),
    edge.wait && make("p", {}, `The usual wait between them is ${edge.wait}.`),
    steps[edge.to].after.includes(edge.from) && quiet("It holds only if the first is done at all."),
    edge.necessity && make("p", {}, `The language model takes this order for ${
      edge.necessity === "needed" ? "needed" : "only usual"}: ${edge.reason}`),
    corrections.edge?.(steps[edge.from], steps[edge.to]),
    side("against", "The other way round", edge.disagree),
    side("for", "In this order", edge.agree),
  ];
}
