"use strict";

// The page's address holds all that a visitor chooses, and every part is drawn from it. So a link,
// a reload and the browser's Back button all lead to the view that the address describes.
const parts = [];
const address = () => new URLSearchParams(location.search);

function showView() {
  for (const show of parts) show();
}

// The anchor moves to the section in which the choice was made, where a copied link should open.
function remember(control, choices) {
  const url = new URL(location);
  for (const [name, values] of Object.entries(choices)) {
    url.searchParams.delete(name);
    for (const value of values) url.searchParams.append(name, value);
  }
  url.hash = control.closest("section").id;
  history.replaceState(null, "", url);
  showView();
}

// Assigning the same value would move the cursor of someone who is typing.
function fill(field, value) {
  if (field.value !== value) field.value = value;
}

function nearest(numbers, wanted) {
  const distances = numbers.map((number) => Math.abs(number - wanted));
  return distances.indexOf(Math.min(...distances));
}

// A link to one arm's command opens it.
parts.push(() => {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked?.matches("details")) linked.open = true;
});

addEventListener("submit", (event) => event.preventDefault());
addEventListener("popstate", showView);
addEventListener("DOMContentLoaded", () => {
  showView();
  const linked = document.getElementById(location.hash.slice(1));
  const isFiltered = ["q", "verdict", "table"].some((name) => address().has(name));
  if (linked && !linked.closest("[hidden]")) linked.scrollIntoView();
  else if (isFiltered) document.querySelector("form.filter")?.scrollIntoView();
});
