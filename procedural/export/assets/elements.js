// The graph's data, and making elements. Users' text only ever becomes text nodes.
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const { steps, edges, methods, quotes, editCount } = JSON.parse(byId("data").textContent);
const numberOf = (id) => steps.findIndex((step) => step.id === id);
const edgeOf = (from, to) => edges.findIndex((edge) => edge.from === from && edge.to === to);

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const quiet = (text, tag = "p") => make(tag, { class: "quiet" }, text);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const row = (attributes, label, aside) => make("button", { class: "row", ...attributes },
  make("span", { dir: "auto" }, label), aside && quiet(aside, "span"));
const stepRow = (number, aside) => row({ "data-step": number }, steps[number].label, aside);
