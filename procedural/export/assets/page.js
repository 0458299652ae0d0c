// The clicks and keys that change what is shown.
function choose(target) {
  const { step, edge, gate, view } = target.closest("[data-step], [data-edge], [data-gate], [data-view]")?.dataset ?? {};
  if (view) go({ ...NOTHING_OPEN, view: view === "drawing" ? view : null });
  else if (step) go({ ...NOTHING_OPEN, step: steps[step].id });
  else if (gate) go({ ...NOTHING_OPEN, gate: steps[gate].id });
  else if (edge) go({ ...NOTHING_OPEN, from: steps[edges[edge].from].id, to: steps[edges[edge].to].id });
  else if (canvas.contains(target)) go(NOTHING_OPEN);
  if (target.closest("#found")) scrollToChosen();
}

function focusReadyStep() {
  go({ ...NOTHING_OPEN, view: null });
  document.querySelector('.method:not(.other) [data-state="ready"] input')?.focus();
}

const KEYS = { c: focusReadyStep, "/": () => byId("search").focus(), Escape: () => go(NOTHING_OPEN) };
const DRAWING_KEYS = {
  "+": () => zoom(1.3),
  "=": () => zoom(1.3),
  "-": () => zoom(1 / 1.3),
  0: () => fit(),
  ArrowLeft: () => pan(60, 0),
  ArrowRight: () => pan(-60, 0),
  ArrowUp: () => pan(0, 60),
  ArrowDown: () => pan(0, -60),
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("#search, dialog")) return;
  if (key in KEYS) KEYS[key]();
  else if (key in DRAWING_KEYS && !byId("drawing").hidden && !target.closest("aside, #legend")) DRAWING_KEYS[key]();
  else if (canvas.contains(target) && (key === "Enter" || key === " ")) choose(target);
  else return;
  event.preventDefault();
});
addEventListener("click", (event) => choose(event.target));
addEventListener("keyup", ({ key, target }) => key === "Tab" && canvas.contains(target) && reveal(target));

for (const radio of all("#methods input")) radio.onclick = () => go({ ...NOTHING_OPEN, method: radio.value });
byId("close").onclick = () => go(NOTHING_OPEN);
byId("print").onclick = () => print();
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remember("theme", style.colorScheme = isDark ? "light" : "dark");
};

show();
scrollToChosen();
