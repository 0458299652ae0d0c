// Ticking steps off by the method that is shown. The rule is that of `procedural next`.
const LISTED = 4;
const entries = all(".entry");
let done = new Set((recall("ticks") ?? []).map(numberOf).filter((number) => number >= 0));
let cleared = null;  // What "Start again" took, until the next tick.
let method = methods.reduce((best, one) => (ticksIn(one) > ticksIn(best) ? one : best));

function ticksIn({ steps }) {
  return steps.filter((number) => done.has(number)).length;
}

const isDue = (number) => method.required.includes(number);  // Though other methods may skip it.
const isMet = ({ requires, after }) => after.filter(isDue).every((n) => done.has(n))
  && (!requires.length || requires.some((term) => term.every((n) => done.has(n))));

function states() {
  const closed = new Set(method.steps.flatMap((number) => (done.has(number) ? steps[number].closes : [])));
  return steps.map((step, number) => {
    if (done.has(number)) return "done";
    return closed.has(number) && !isDue(number) ? "closed" : isMet(step) ? "ready" : "waiting";
  });
}

function progressInWords(now) {
  const named = (numbers) => numbers.map((number) => `“${steps[number].label}”`);
  const open = method.steps.filter((number) => ["ready", "waiting"].includes(now[number]));
  const left = open.filter((number) => !steps[number].optional || isDue(number));
  const ready = open.filter((number) => now[number] === "ready");
  const mixed = [...done].flatMap((a) => steps[a].rivals.filter((b) => done.has(b)).map((b) => [a, b]))[0];
  const more = left.length > LISTED ? `, and ${left.length - LISTED} more` : "";
  const words = [`${done.size} done.`];
  if (mixed) words.push(`You have mixed two methods: ${named(mixed).join(" and ")}.`);
  if (!left.length) words.push(ready.length ? "Only optional steps are left." : "Finished.");
  else if (mixed || !ready.length) words.push(`Left to do: ${named(left.slice(0, LISTED)).join(", ")}${more}.`);
  else words.push(`${left.length} left, and ${ready.length} can be done now.`);
  return words.join(" ");
}

function showProgress() {
  const now = states();
  for (const entry of entries) {
    const number = +entry.dataset.number;
    const words = { done: isMet(steps[number]) ? "" : "too early", closed: "not needed", ready: "can be done now" };
    entry.dataset.state = now[number];
    entry.querySelector("input").checked = done.has(number);
    entry.querySelector(".state").textContent = words[now[number]] ?? "";
  }
  boxes.forEach((box, number) => { box.dataset.state = done.size ? now[number] : ""; });
  byId("progress").textContent = progressInWords(now);
  byId("reset").textContent = cleared ? "Bring the ticks back" : "Start again";
  byId("reset").hidden = !cleared && !done.size;
}

function setTicks(numbers, before = null) {
  [done, cleared] = [numbers, before];
  remember("ticks", [...done].map((number) => steps[number].id));
  showProgress();
}

for (const entry of entries) {
  entry.querySelector("input").onchange = () => {
    if (!done.delete(+entry.dataset.number)) done.add(+entry.dataset.number);
    setTicks(done);
  };
}
byId("reset").onclick = () => (cleared ? setTicks(cleared) : setTicks(new Set(), done));
