const steps = document.querySelectorAll(".step");

// Shows one step's evidence, or with null the overview.
function show(chosen) {
  const panel = chosen ? chosen.getAttribute("aria-controls") : "overview";
  for (const section of document.querySelectorAll("aside section")) {
    section.hidden = section.id !== panel;
  }
  for (const step of steps) step.setAttribute("aria-pressed", step === chosen);
  document.querySelector("aside").scrollTop = 0;
}

document.querySelector("main").addEventListener("click", (event) => {
  show(event.target.closest(".step"));
});

document.addEventListener("keydown", (event) => {
  const step = event.target.closest(".step");
  if (event.key === "Escape") {
    show(null);
  } else if (step && (event.key === "Enter" || event.key === " ")) {
    event.preventDefault();
    show(step);
  }
});
