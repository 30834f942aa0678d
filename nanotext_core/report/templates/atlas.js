const ROWS_PER_PAGE = 20;
const MISSING_PRECISION = -128;
const NO_RECORD = -1;
const RECORDS = { 1: "yes", 0: "no", [NO_RECORD]: "" };

function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** Quotes a TSV cell, and escapes text that a spreadsheet would read as a formula. */
function escapeCell(text) {
  const safe = /^'*(?:[=+\-@].|#|```)/s.test(text) ? `'${text}` : text;
  return /["\t\n\r]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** A cell is one organism and one trait, numbered row by row. */
async function initializeAtlas() {
  const { organisms, lineages, traits, labels, views } = await (await decompressData(queryOne("#names"))).json();
  const values = new Int8Array(await (await decompressData(queryOne("#values"))).arrayBuffer());
  const size = organisms.length * traits.length;
  const getLayer = (index) => values.subarray(index * size, (index + 1) * size);
  const [fused, recorded, scores] = [getLayer(0), getLayer(1), views.map((_, index) => getLayer(index + 2))];
  const hasRecords = !queryOne("#cells .known").hidden;
  const organismTexts = organisms.map((name, row) => normalizeText(`${name} ${lineages[row].replace(/\b[a-z]__/g, "")}`));
  const traitTexts = labels.map(normalizeText);
  const getRow = (cell) => Math.floor(cell / traits.length);
  const getColumn = (cell) => cell % traits.length;
  const pager = new Pager(queryOne(".pager"), ROWS_PER_PAGE, (cells) => queryOne("#cells tbody").replaceChildren(...cells.map(renderRow)));
  let minPrecision;
  let order = { column: 2, direction: -1 };

  const getPrecision = (cell) => (fused[cell] === MISSING_PRECISION ? -1 : Math.abs(fused[cell]));
  const getLeaning = (cell) => (fused[cell] === MISSING_PRECISION ? "" : fused[cell] < 0 ? "no" : "yes");
  const getCall = (cell) => (getPrecision(cell) >= minPrecision ? getLeaning(cell) : "unsure");

  /** An exact name matches only itself, even if other names contain it. */
  function findMatches(query, names, texts) {
    const exact = names.indexOf(query.trim());
    const matches = createMatcher(query);
    return exact >= 0 ? [exact] : [...texts.keys()].filter((index) => matches(texts[index]));
  }

  function createCellFilter() {
    const choice = queryOne("#call").value;
    const isSelected = (word) => choice === "any" || word === choice || (choice === "sure" && (word === "yes" || word === "no"));
    const getRecord = (cell) => RECORDS[recorded[cell]];
    return {
      any: (cell) => isSelected(getCall(cell)) || isSelected(getRecord(cell)),
      new: (cell) => !getRecord(cell) && isSelected(getCall(cell)),
      recorded: (cell) => getRecord(cell) && isSelected(getRecord(cell)),
      conflict: (cell) => getRecord(cell) && getCall(cell) !== "unsure" && getCall(cell) !== getRecord(cell) && isSelected(getCall(cell)),
    }[queryOne("#source").value];
  }

  function sortCells(cells) {
    const collator = new Intl.Collator("en", { numeric: true });
    const createNameKey = (names, getIndex) => {
      const ranks = [];
      [...names.keys()].sort((a, b) => collator.compare(names[a], names[b])).forEach((index, rank) => (ranks[index] = rank));
      return (cell) => ranks[getIndex(cell)];
    };
    const last = order.direction * 1000;
    const oppositeCall = { yes: "no", no: "yes" }[queryOne("#call").value];
    const key = [
      () => createNameKey(organisms, getRow),
      () => createNameKey(labels, getColumn),
      // A confident no that is listed only for its record of yes sorts after the yes calls.
      () => (cell) => (fused[cell] === MISSING_PRECISION ? last : getPrecision(cell) * (oppositeCall === getLeaning(cell) ? -1 : 1)),
      () => (cell) => recorded[cell],
      ...scores.map((viewScores) => () => (cell) => (viewScores[cell] === MISSING_PRECISION ? last : viewScores[cell])),
    ][order.column]();
    const keys = new Int32Array(size);
    for (const cell of cells) keys[cell] = order.direction * key(cell);
    return cells.sort((a, b) => keys[a] - keys[b]);
  }

  function updateTable() {
    minPrecision = queryOne("#min-precision-value").value = Number(queryOne("#min-precision").value);
    const rows = findMatches(queryOne("#organism").value, organisms, organismTexts);
    const columns = findMatches(queryOne("#trait").value, labels, traitTexts);
    const [isMatch, cells] = [createCellFilter(), []];
    for (const row of rows) {
      for (const column of columns) {
        if (isMatch(row * traits.length + column)) cells.push(row * traits.length + column);
      }
    }
    const organismCount = new Set(cells.map(getRow)).size;
    const formatCount = (number, noun) => `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;
    queryOne("#count").textContent = `${formatCount(cells.length, "row")}, of ${formatCount(organismCount, "organism")}`;
    queryOne("#download").disabled = !cells.length;
    pager.setItems(sortCells(cells));
    const entry = queryAll("#directory tbody tr").find((row) => row.dataset.trait === traits[columns[0]]);
    const features = columns.length === 1 && queryOne(".features", entry);
    queryOne("#focus").hidden = !features;
    if (features) queryOne("#focus").replaceChildren(...features.cloneNode(true).children);
  }

  function createFilterButton(field, text) {
    const button = createElement("button", "link", text);
    button.onclick = () => {
      queryOne(field).value = text;
      updateTable();
      queryOne("#search").scrollIntoView();
    };
    return button;
  }

  function renderScore(value, view) {
    if (value === MISSING_PRECISION) return createElement("td", "score");
    const side = value < 0 ? "no" : "yes";
    const cell = createElement("td", `score ${side}`, value ? `${value < 0 ? "\u2212" : "+"}${Math.abs(value)}` : "0");
    cell.title = view.replaceAll("_", " ");
    cell.style.setProperty("--strength", Math.abs(value) / 100);
    return cell;
  }

  function renderRow(cell) {
    const [row, record] = [getRow(cell), RECORDS[recorded[cell]]];
    const taxa = lineages[row].split(";").map((taxon) => taxon.slice(3));
    const higherTaxa = [...new Set([taxa[1] ?? taxa[0], taxa.slice(0, 5).at(-1)])].join(", ");
    const precisionText = getLeaning(cell) && `${getCall(cell) === "unsure" ? `${getLeaning(cell)} ` : ""}${getPrecision(cell)}%`;
    const onRecord = createElement("td", "num known", ...(record ? [createElement("b", `tag record ${record}`, record)] : []));
    onRecord.hidden = !hasRecords;
    return createElement(
      "tr",
      "",
      createElement("td", "organism", createFilterButton("#organism", organisms[row]), createElement("small", "", higherTaxa)),
      createElement("td", "trait", createFilterButton("#trait", labels[getColumn(cell)])),
      createElement("td", "num", createElement("b", `tag ${getCall(cell)}`, getCall(cell)), " ", createElement("span", "precision", precisionText)),
      onRecord,
      ...scores.map((viewScores, index) => renderScore(viewScores[cell], views[index])),
    );
  }

  function downloadSelection() {
    const toFraction = (value) => (value === MISSING_PRECISION ? "" : value / 100);
    const [organismCells, traitCells] = [organisms.map((name, row) => [name, lineages[row]].map(escapeCell).join("\t")), traits.map(escapeCell)];
    const header = ["organism", "lineage", "trait", "call", "precision", "leaning", "recorded", ...views];
    const lines = pager.items.map((cell) => [
      organismCells[getRow(cell)],
      traitCells[getColumn(cell)],
      getCall(cell),
      getLeaning(cell) && getPrecision(cell) / 100,
      getLeaning(cell),
      RECORDS[recorded[cell]],
      ...scores.map((viewScores) => toFraction(viewScores[cell])),
    ]);
    const text = [header.map(escapeCell), ...lines].map((cells) => `${cells.join("\t")}\n`);
    const link = Object.assign(document.createElement("a"), { download: "trait-atlas.tsv" });
    link.href = URL.createObjectURL(new Blob(text, { type: "text/tab-separated-values" }));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  addSortButtons(queryAll("#cells th"), (column, direction) => {
    order = { column, direction };
    updateTable();
  });
  for (const heading of queryAll("#directory tbody th")) heading.replaceChildren(createFilterButton("#trait", heading.textContent));
  queryOne("form").oninput = updateTable;
  queryOne("form").onsubmit = (event) => event.preventDefault();
  queryOne("#download").onclick = downloadSelection;
  queryOne("#clear").onclick = () => {
    queryOne("form").reset();
    updateTable();
  };
  updateTable();
  queryOne("#search").hidden = false;
}

initializeAtlas();
