"use strict";

// What a visitor chooses goes into the page's address, so that a link leads to the same view.
const address = new URLSearchParams(location.search);

function remember(name, ...values) {
  address.delete(name);
  for (const value of values) address.append(name, value);
  const url = new URL(location);
  url.search = address;
  history.replaceState(null, "", url);
}
