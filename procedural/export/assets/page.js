// What is shown, and the clicks and keys that change it.
const aside = document.querySelector("aside");
const links = [...document.querySelectorAll("svg [data-edge]")];
const isTicking = () => !byId("checklist").hidden;

function showPanel(id, { step, edge } = {}) {
  const hadFocus = aside.contains(document.activeElement);
  for (const section of aside.children) section.hidden = section.id !== id;
  boxes.forEach((box, number) => {
    box.setAttribute("aria-pressed", number === step);
    delete box.dataset.state;
  });
  for (const link of links) link.classList.toggle("chosen", +link.dataset.edge === edge);
  byId("mode").setAttribute("aria-pressed", isTicking());
  if (isTicking()) showProgress();
  aside.scrollTop = 0;
  if (hadFocus) byId(id).querySelector("button").focus({ preventScroll: true });
  location.replace(`#${step === undefined ? "" : encodeURIComponent(steps[step].id)}`);
}

function showEvidence(chosen, content, drawn) {
  showPanel("evidence", chosen);
  byId("said").replaceChildren(make("div", {}, content));
  reveal(drawn);
}

const showStep = (step) => showEvidence({ step }, describeStep(step), boxes[step]);

function choose(target) {
  const { step, edge } = target.closest("[data-step], [data-edge]")?.dataset ?? {};
  if (isTicking()) {
    if (step) tick(+step);
  } else if (step) {
    showStep(+step);
  } else if (edge) {
    showEvidence({ edge: +edge }, describeEdge(+edge), links.find((link) => link.dataset.edge === edge));
  } else if (canvas.contains(target)) {
    showPanel("overview");
  }
}

function filterSteps() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  for (const item of byId("steps").children) {
    const number = item.firstChild.dataset.step;  // A section's heading has none.
    item.hidden = !words.every((word) => (steps[number]?.label ?? "").toLowerCase().includes(word));
    boxes[number]?.classList.toggle("unmatched", item.hidden);
  }
}

const KEYS = {
  "+": () => zoom(1.3),
  "=": () => zoom(1.3),
  "-": () => zoom(1 / 1.3),
  0: () => fit(),
  c: () => byId("mode").click(),
};
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target === byId("search")) return;
  if (key === "Escape") showPanel("overview");
  else if (key in KEYS) KEYS[key]();
  else if (key in ARROWS && !aside.contains(target)) pan(...ARROWS[key]);
  else if (boxes.includes(target) && (key === "Enter" || key === " ")) choose(target);
  else return;
  event.preventDefault();
});
for (const area of [canvas, aside]) area.addEventListener("click", (event) => choose(event.target));
addEventListener("keyup", ({ key, target }) => key === "Tab" && boxes.includes(target) && reveal(target));

byId("search").oninput = filterSteps;
byId("back").onclick = () => showPanel("overview");
byId("mode").onclick = () => showPanel(isTicking() ? "overview" : "checklist");
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};

fit(READABLE);
if (boxes.length) reveal(boxes[0]);
const linked = steps.findIndex((step) => `#${encodeURIComponent(step.id)}` === location.hash);
if (linked >= 0) showStep(linked);
