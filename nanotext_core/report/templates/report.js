const ROWS_PER_PAGE = 15;

function initializeTable(onChange) {
  const body = queryOne("#overview tbody");
  const rows = [...body.rows].map((element, index) => ({ element, number: index + 1 }));
  const pager = new Pager(queryOne("#genomes .pager"), ROWS_PER_PAGE, renderRows);
  const collator = new Intl.Collator("en", { numeric: true });

  function renderRows(visibleRows) {
    body.replaceChildren(...visibleRows.map((row) => row.element));
  }

  function applyFilter() {
    const query = queryOne("#search").value;
    const outcome = queryOne("#outcome").value;
    const matches = createMatcher(query);
    const getSearchText = ({ element }) =>
      normalizeText([element.dataset.lineage, ...[...element.cells].slice(1).map((cell) => cell.textContent)].join(" "));
    const isMatch = (row) =>
      (!outcome || row.element.classList.contains(outcome)) && (!query || matches((row.text ??= getSearchText(row))));
    pager.setItems(rows.filter(isMatch));
    onChange();
  }

  function getSortKey({ element }, column) {
    const cell = element.cells[column];
    if (!cell || cell.matches(".reason")) return "";
    return cell.dataset.key ? Number(cell.dataset.key) : cell.textContent.trim();
  }

  addSortButtons(queryAll("#overview thead th"), (column, direction) => {
    for (const row of rows) row.key = getSortKey(row, column);
    const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
    // A genome without a value comes last in either direction.
    rows.sort((a, b) => (a.key === "") - (b.key === "") || direction * compare(a.key, b.key));
    applyFilter();
  });
  queryOne("#search").oninput = queryOne("#outcome").onchange = applyFilter;
  addEventListener("beforeprint", () => renderRows(pager.items));
  addEventListener("afterprint", () => pager.goTo(pager.start));
  return { rows, pager, applyFilter };
}

function initializeGenomes() {
  const section = queryOne("#cards");
  const chunks = queryAll(".chunk");
  const [previous, next] = queryAll(".controls button", section);
  const table = initializeTable(updateSelection);
  let current = 1;

  const getAdjacentRow = (step) => {
    const listed = table.pager.items;
    return listed[listed.findIndex((row) => row.number === current) + step];
  };

  function updateSelection() {
    for (const row of table.rows) row.element.classList.toggle("current", row.number === current);
    previous.disabled = !getAdjacentRow(-1);
    next.disabled = !getAdjacentRow(1);
    // Printing includes the cards of the genomes that the table lists.
    const listed = new Set(table.pager.items.map((row) => `g${row.number}`));
    for (const card of queryAll(".card")) {
      card.classList.toggle("current", card.id === `g${current}`);
      card.classList.toggle("listed", chunks.length > 0 || listed.has(card.id));
    }
  }

  async function openCard(number) {
    current = number;
    if (chunks.length) {
      const size = Number(section.dataset.chunkSize);
      const cards = await (await decompressData(chunks[Math.floor((number - 1) / size)])).json();
      if (current !== number) return;
      queryOne(".card")?.remove();
      // The card was escaped when the report was written.
      section.insertAdjacentHTML("beforeend", cards[(number - 1) % size]);
    }
    updateSelection();
  }

  async function followHash(hash) {
    const number = Number(/^#g(\d+)$/.exec(hash)?.[1]);
    if (!(number >= 1 && number <= table.rows.length)) return;
    await openCard(number);
    section.scrollIntoView();
  }

  previous.onclick = () => openCard(getAdjacentRow(-1).number);
  next.onclick = () => openCard(getAdjacentRow(1).number);
  addEventListener("hashchange", () => followHash(location.hash));
  // A link to the address that the page already has fires no hashchange.
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.getAttribute("href") !== location.hash) return;
    if (location.hash.match(/^#g\d/)) event.preventDefault();
    followHash(location.hash);
  });
  addEventListener("beforeprint", () => {
    const closed = queryAll(".lacks:not([open]), .media tr:first-child details:not([open])");
    for (const details of closed) details.open = true;
    addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
  });
  queryOne("#script-notice")?.remove();
  for (const controls of queryAll(".controls")) controls.hidden = table.rows.length < 2;
  table.applyFilter();
  table.pager.element.hidden = table.rows.length < 2;
  document.body.classList.add("scripted");
  openCard(current).then(() => followHash(location.hash));
}

if (queryOne("#overview")) initializeGenomes();
