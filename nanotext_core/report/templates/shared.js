"use strict";

const queryOne = (selector, parent = document) => parent.querySelector(selector);
const queryAll = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const formatNumber = (number) => number.toLocaleString("en");

/** Decodes the bytes that `pages.compress_data` wrote into an element. */
async function decompressData(element) {
  const text = atob(element.textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** Searches ignore letter case and accents, and treat an underscore as a space. */
const normalizeText = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/[_=:]/g, " ");

function createMatcher(query) {
  const words = normalizeText(query).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

/** Shows a long list a page at a time; `renderPage` gets the items of the page. */
class Pager {
  constructor(element, size, renderPage) {
    Object.assign(this, { element, size, renderPage, items: [], start: 0 });
    element.hidden = false;
    for (const button of queryAll("button", element)) {
      button.onclick = () => this.goTo(this.start + size * button.dataset.step);
    }
  }

  setItems(items) {
    this.items = items;
    this.goTo(0);
  }

  goTo(start) {
    const total = this.items.length;
    const end = Math.min(start + this.size, total);
    const [previous, next] = queryAll("button", this.element);
    this.start = start;
    this.renderPage(this.items.slice(start, end));
    previous.disabled = start === 0;
    next.disabled = end === total;
    previous.hidden = next.hidden = total <= this.size;
    queryOne("output", this.element).textContent = total
      ? `${formatNumber(start + 1)} to ${formatNumber(end)} of ${formatNumber(total)}`
      : "Nothing matches";
  }
}

/** Turns headings into buttons that call `sort(column, 1 or -1)`. Numbers start with the highest. */
function addSortButtons(headings, sort) {
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      const currentOrder = heading.getAttribute("aria-sort");
      const isDescending = currentOrder ? currentOrder === "ascending" : heading.matches(".num:not(.ordinal)");
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      sort(column, isDescending ? -1 : 1);
    };
  });
}

