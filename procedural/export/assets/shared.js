// What a task's page and the index of a batch both need.
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// Files on a disk may share one store, so a key names its page. A browser may also forbid storing.
const keyOf = (name) => `procedural ${name === "theme" ? "" : location.pathname + document.title} ${name}`;

function remember(name, value, store = "localStorage") {
  try {
    window[store].setItem(keyOf(name), JSON.stringify(value));
  } catch {}
}

function recall(name, store = "localStorage") {
  try {
    return JSON.parse(window[store].getItem(keyOf(name)));
  } catch {
    return null;
  }
}

document.documentElement.style.colorScheme = recall("theme") ?? "";
