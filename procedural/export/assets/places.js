// Each view, method, step, edge and gate has an address, so that Back, links and reloading work.
const NOTHING_OPEN = { step: null, gate: null, from: null, to: null };
let opener = null;  // What had the focus before the panel opened.

function here() {
  const hash = location.hash.slice(1);
  return Object.fromEntries(new URLSearchParams(hash.includes("=") || !hash ? hash : `step=${hash}`));
}

function addressOf(place) {
  const given = Object.entries(place).filter(([, value]) => value !== null).sort();
  const isOnlyStep = given.length === 1 && given[0][0] === "step";
  return `#${isOnlyStep ? encodeURIComponent(place.step) : new URLSearchParams(given)}`;
}

function go(changes) {
  const address = addressOf({ ...here(), ...changes });
  if (address !== addressOf(here())) history.pushState(null, "", address);
  show();
}

function show() {
  const place = here(), step = numberOf(place.step), gate = numberOf(place.gate);
  const edge = edgeOf(numberOf(place.from), numberOf(place.to));
  showMethod(methods.find(({ id }) => id === place.method), step);
  showView(place.view === "drawing");
  for (const element of all(".chosen")) element.classList.remove("chosen");
  const chosen = all(`.entry[data-number="${step}"], svg :is([data-step="${step}"], [data-gate="${gate}"], [data-edge="${edge}"])`);
  for (const element of chosen) element.classList.add("chosen");
  showEvidence(step >= 0 ? describeStep(step) : edge >= 0 ? describeEdge(edge) : gate >= 0 && describeGate(gate));
  if (place.view === "drawing" && chosen.length) reveal(chosen.at(-1));
}

function showMethod(named, step) {
  const having = method.steps.includes(step) ? method : methods.find((one) => one.steps.includes(step));
  method = named ?? having ?? method;
  all(".method").forEach((article, at) => article.classList.toggle("other", methods[at] !== method));
  for (const radio of all("#methods input")) radio.checked = radio.value === method.id;
  document.body.classList.toggle("method-chosen", Boolean(named));
  showProgress();
}

function showView(isDrawing) {
  byId("drawing").hidden = !isDrawing;
  byId("guide").inert = isDrawing;
  for (const button of all("[data-view]")) {
    button.setAttribute("aria-current", (button.dataset.view === "drawing") === isDrawing);
  }
}

function showEvidence(content) {
  const panel = byId("evidence"), focused = document.activeElement, wasOpen = !panel.hidden;
  if (!panel.contains(focused) && focused !== document.body) opener = focused;
  panel.hidden = !content;
  byId("said").replaceChildren(make("div", {}, content));
  panel.scrollTop = 0;
  if (content) byId("close").focus({ preventScroll: true });
  else if (wasOpen) opener?.focus({ preventScroll: true });
}

// For a step that was not chosen from the list itself.
const scrollToChosen = () => document.querySelector(".method:not(.other) .chosen")?.scrollIntoView({ block: "nearest" });

addEventListener("popstate", () => {
  show();
  scrollToChosen();
});
