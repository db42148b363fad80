"use strict";

// The page is whole without this script, which adds only the filters.
const form = document.getElementById("filters");
const laws = [...document.querySelectorAll(".law")];
const texts = new Map();

function textOf(law) {
  if (!texts.has(law)) texts.set(law, law.textContent.toLowerCase());
  return texts.get(law);
}

function filter() {
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.selectedIndex > 0);
  const words = form.elements.find.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const law of laws) {
    law.hidden = !(
      chosen.every((select) => law.dataset[select.name] === select.value) &&
      words.every((word) => textOf(law).includes(word))
    );
  }
  const shown = laws.filter((law) => !law.hidden).length;
  form.elements.shown.value = `${shown.toLocaleString("en")} of ${laws.length.toLocaleString("en")} shown`;
}

function unfoldAll({ target: button }) {
  const open = button.classList.toggle("open");
  button.textContent = open ? "Close all" : "Open all";
  for (const law of laws) law.open = open;
}

function reveal(hash) {
  const law = laws.find((each) => `#${each.id}` === hash);
  if (!law) return;
  if (law.hidden) {
    form.reset();
    filter();
  }
  law.open = true;
  law.firstElementChild.focus();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.elements.unfold.addEventListener("click", unfoldAll);
  document.addEventListener("click", ({ target }) => reveal(target.hash));
  // Not at once: a browser that comes back to the page restores the choices after scripts run.
  addEventListener("pageshow", () => {
    filter();
    reveal(location.hash);
  });
}
