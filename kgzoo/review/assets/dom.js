// Building elements and addresses. Strings always become text nodes, never markup.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const SIDES = ["left", "right"];

const byId = (id) => document.getElementById(id);
const count = (number) => Math.round(number).toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const make = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);
const fill = (id, ...children) => byId(id).replaceChildren(...present(children));

// A user's text is isolated, so that a right-to-left name cannot reorder what stands around it.
const text = (...children) => make("bdi", {}, ...children);
const small = (...children) => make("small", {}, ...children);
const notice = (...children) => make("p", { class: "notice" }, ...children);

const leftOut = (what) => notice(`This report leaves out ${what}. To see everything, keep a store and open it with kgzoo review.`);

function percent(probability) {
  if (probability > 0 && probability < 0.001) return "under 0.1%";
  if (probability > 0.999 && probability < 1) return "over 99.9%";
  const decimals = Math.min(probability, 1 - probability) < 0.1 ? 1 : 0;
  return `${Number((100 * probability).toFixed(decimals))}%`;
}

function table(className, headings, rows) {
  const head = make("thead", {}, make("tr", {}, headings.map((heading) => make("th", { scope: "col" }, heading))));
  return make("table", { class: className }, head, make("tbody", {}, rows));
}

const tableRow = (...cells) => make("tr", {}, cells.map((cell) => make("td", {}, cell)));

// All that is on show is in the address, so Back and reloading restore it.
const address = (place) => `#${new URLSearchParams(place)}`;
const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const identifiers = (ends) => Object.fromEntries(ends.map((end) => [end.side, end.identifier]));
const pairAddress = (ends, more = {}) => address({ view: "pair", ...identifiers(ends), ...more });
// Each page has its own entityAddress.
const entityLink = (entity) => make("a", { href: entityAddress(entity), title: entity.identifier }, text(entity.label));

// `key` is what presses it from the keyboard.
function button(label, key, onclick, className = false) {
  const shown = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key?.toUpperCase();
  return make("button", { class: className, "data-key": key ?? false, onclick }, label, key && make("kbd", {}, shown));
}
