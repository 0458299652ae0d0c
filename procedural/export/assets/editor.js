// Correcting the graph. `procedural edit` saves each change, and the page is then loaded anew.
const MESSAGE_MS = 12_000, QUOTE_CHARACTERS = 500;

// Returns why it was refused, if it was.
async function send(address, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(address, request).then((response) => response.json()).catch(() => ({}));
  if (!reply.message) return reply.error?.message ?? "Nothing was saved. Is `procedural edit` still running?";
  remember("saved", reply.message, "sessionStorage");
  location.reload();
}

let fading;
function tell(message) {
  byId("saved").textContent = message ?? "";
  clearTimeout(fading);
  fading = setTimeout(tell, MESSAGE_MS);
}

const save = (...edits) => send("edits", { edits });

// Each field is a label and a control, and `edit` is given the controls' values.
function ask(title, fields, edit) {
  const problem = make("p", { role: "alert" });
  const form = make("form", {},
    make("h2", { id: "ask-title" }, title),
    fields.map(([label, control]) => make("label", {}, label, control)),
    problem,
    make("div", { class: "corrections" }, make("button", { class: "tool" }, "Save"), button("Cancel", () => byId("ask").close())));
  form.onsubmit = async (event) => {
    event.preventDefault();
    problem.textContent = await save(edit(...fields.map(([, control]) => control.value))) ?? "";
  };
  byId("ask").replaceChildren(form);
  byId("ask").showModal();
}

function button(label, act, look = "tool") {
  const made = make("button", { type: "button", class: look }, label);
  made.onclick = act;
  return made;
}

const line = (value = "") => make("input", { value, required: "", dir: "auto" });
const optionsWithout = (step) => steps.filter((other) => other !== step).map(({ id, label }) => make("option", { value: id }, label));
const another = (step) => make("select", { required: "" }, optionsWithout(step));
const anyOrNone = () => make("select", {}, make("option", { value: "" }, "No step"), optionsWithout(null));
const asking = (label, fields, edit, look) => button(label, () => ask(label, fields(), edit), look);
const saving = (label, edits, look) => button(label, async () => tell(await save(...edits)), look);

corrections.step = (step) => {
  const { id, label, optional } = step;
  const parts = () => make("textarea", { rows: 4, required: "", dir: "auto" }, label);
  return make("div", { class: "corrections" },
    asking("Rename", () => [["Its new label", line(label)]], (to) => ({ rename: id, to })),
    asking("Merge", () => [["The step that joins this one", another(step)], ["Their label", line(label)]],
      (other, to) => ({ merge: [id, other], to })),
    asking("Split", () => [["Its parts, in order and one a line", parts()]],
      (text) => ({ split: id, into: text.split("\n").filter((part) => part.trim()) })),
    saving("Drop", [{ drop: id }]),
    optional ? saving("Make required", [{ required: id }]) : saving("Make optional", [{ optional: id }]),
    optional && methods[1] && saving("Require in this method", [{ required: id, method: method.id }]),
    asking("Put after a step", () => [["The step that comes first", another(step)]], (other) => ({ require: other, before: id })),
    asking("Add a warning", () => [["The warning", line()]], (text) => ({ warn: id, text })),
    asking("Add a wording", () => [["Words that mean this step", line()]], (wording) => ({ wording, means: id })));
};

corrections.quote = (step, [text, , , source], kind) => {
  const words = [...text].slice(0, QUOTE_CHARACTERS).join("");
  if (kind === "warning") return saving("Remove warning", [{ unwarn: step.id, words }], "link");
  return [
    saving("Remove quote", [{ unquote: step.id, source, words }], "link"),
    asking("Move quote", () => [["The step that it tells", another(step)]], (onto) => ({ move: step.id, source, words, onto }), "link"),
  ];
};

corrections.edge = (first, second) => {
  const freed = { forbid: first.id, before: second.id };
  return make("div", { class: "corrections" },
    saving("Allow either order", [freed]),
    saving("Turn it round", [freed, { require: second.id, before: first.id }]));
};

byId("add").onclick = () => ask("Add a step", [["Its label", line()], ["It comes after", anyOrNone()], ["It comes before", anyOrNone()]],
  (add, after, before) => ({ add, after: after || [], before: before || [] }));
byId("undo").disabled = !editCount;
byId("undo").onclick = async () => tell(await send("undo", { count: editCount }));
byId("approve")?.addEventListener("click", async () => tell(await save({ approve: "now" })));

tell(recall("saved", "sessionStorage"));
remember("saved", null, "sessionStorage");
