// Panning and zooming, by mouse, touch, wheel and buttons.
const canvas = document.querySelector("#drawing > svg");
const whole = { width: +canvas.getAttribute("width"), height: +canvas.getAttribute("height") };
const boxes = all("svg .step");
const view = { x: 0, y: 0, scale: 1 };
const MARGIN = 16, READABLE = 0.8, DRAG_PIXELS = 5;

function pan(dx, dy) {
  view.x += dx;
  view.y += dy;
  byId("view").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(4, Math.max(Math.min(0.3, fittingScale()), view.scale * factor));
  const growth = scale / view.scale - 1;
  view.scale = scale;
  pan((view.x - x) * growth, (view.y - y) * growth);
}

function fittingScale() {
  const across = (canvas.clientWidth - 2 * MARGIN) / whole.width;
  return Math.max(0.01, Math.min(1.2, across, (canvas.clientHeight - 2 * MARGIN) / whole.height));
}

// A graph that is too large for the least scale shows its top.
function fit(leastScale = 0) {
  view.scale = Math.max(leastScale, fittingScale());
  view.x = (canvas.clientWidth - whole.width * view.scale) / 2;
  view.y = Math.max(MARGIN, (canvas.clientHeight - whole.height * view.scale) / 2);
  pan(0, 0);
}

function reveal(element) {
  const inner = element.getBoundingClientRect(), outer = canvas.getBoundingClientRect();
  const shift = (low, high) => inner[low] >= outer[low] && inner[high] <= outer[high]
    ? 0 : (outer[low] + outer[high] - inner[low] - inner[high]) / 2;
  pan(shift("left", "right"), shift("top", "bottom"));
}

const pointers = new Map();
let dragged = 0;

function placeOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

canvas.addEventListener("pointerdown", (event) => {
  if (event.button === 0) pointers.set(event.pointerId, placeOf(event));
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  const now = placeOf(event), other = [...pointers.values()].find((place) => place !== last);
  const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  pointers.set(event.pointerId, now);
  dragged += apart(now, last);
  pan((now.x - last.x) / pointers.size, (now.y - last.y) / pointers.size);
  if (other) {
    zoom(apart(now, other) / (apart(last, other) || 1), (now.x + other.x) / 2, (now.y + other.y) / 2);
  }
});
for (const ending of ["pointerup", "pointercancel"]) {
  addEventListener(ending, (event) => pointers.delete(event.pointerId));
}
canvas.addEventListener("click", (event) => {
  if (dragged > DRAG_PIXELS) event.stopImmediatePropagation();
  dragged = 0;
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = placeOf(event), pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  zoom(Math.exp(-Math.max(-25, Math.min(25, pixels)) / 140), x, y);
}, { passive: false });

byId("closer").onclick = () => zoom(1.3);
byId("further").onclick = () => zoom(1 / 1.3);
byId("fit").onclick = () => fit();

// The reader's font may be wider than the boxes were made for.
function squeezeLabels() {
  for (const box of boxes) {
    const room = box.querySelector(".card").width.baseVal.value - 8;
    for (const line of box.querySelectorAll(".label text")) {
      if (line.getComputedTextLength() > room) line.setAttribute("textLength", room);
    }
  }
}

// It is refitted when it is first shown, and when the window or the phone turns.
let fittedTo = "";
new ResizeObserver(() => {
  const size = `${innerWidth} ${innerHeight}`, chosen = canvas.querySelector(".chosen");
  if (!canvas.clientWidth) return;
  if (size !== fittedTo) {
    squeezeLabels();
    fit(READABLE);
    if (boxes.length) reveal(boxes[0]);
  }
  if (chosen) reveal(chosen);
  fittedTo = size;
}).observe(canvas);
