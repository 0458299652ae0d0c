// Finding a step by its label, or by anything that is said of it.
const sayings = steps.map((step) => [
  step.label,
  ...(step.options ?? []),
  ...(step.wordings ?? []),
  ...[...step.details.map(([, quote]) => quote), ...step.quotes].map((quote) => quotes[quote][0]),
].map((text) => ({ text, plain: folded(text) })));

function search() {
  const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const places = sayings.map((own) => own.findIndex(({ plain }) => words.every((word) => plain.includes(word))));
  const hits = [...places.entries()].filter(([, at]) => at >= 0).sort(([, a], [, b]) => (a > 0) - (b > 0));
  boxes.forEach((box, number) => box.classList.toggle("unmatched", places[number] < 0));
  byId("found").hidden = !words.length;
  byId("found-count").textContent = hits.length ? `${counted(hits.length, "step")} found.` : "No step or quote has these words.";
  byId("found-steps").replaceChildren(...hits.map(([number, at]) =>
    make("li", {}, stepRow(number, at > 0 && `“${sayings[number][at].text}”`))));
}

byId("search").oninput = byId("search").onfocus = search;
for (const leaving of ["click", "focusin"]) {
  addEventListener(leaving, ({ target }) => {
    const isChosen = leaving === "click" && byId("found-steps").contains(target);
    if (isChosen || !byId("finder").contains(target)) byId("found").hidden = true;
  });
}
