// Add sorting and filtering to long tables.
const NEXT_SORT_ORDER = { none: "ascending", ascending: "descending", descending: "none" };

const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Give "−.21" and "-0.21" one spelling, so that either matches the other.
const normalizeText = (text) =>
  text.toLowerCase().replace(/[−–]/g, "-").replace(/(?<before>^|\D)\.(?=\d)/g, "$<before>0.").replace(/(\d),(?=\d{3})/g, "$1");

// Return a record for each data row, in the original order.
function readRows(table) {
  return [...table.querySelectorAll("tbody tr:not(.panel)")].map((element) => ({
    element,
    body: element.parentElement,
    group: element.parentElement.querySelector(".panel")?.textContent ?? "",
    texts: [...element.cells].map((cell) => [...cell.childNodes].map((node) => node.textContent).join(" ")),
    values: [...element.cells].map((cell) => Number(cell.dataset.value?.replace("inf", "Infinity"))),
  }));
}

// Missing values sort last in both directions.
function compareRows(first, second, columnIndex, sign) {
  const [left, right] = [first.values[columnIndex], second.values[columnIndex]];
  if (Number.isNaN(left) !== Number.isNaN(right)) return Number.isNaN(left) ? 1 : -1;
  if (!Number.isNaN(left)) return sign * (left - right);
  return sign * first.texts[columnIndex].localeCompare(second.texts[columnIndex], "en", { numeric: true });
}

function hideEmptyGroups(table) {
  for (const body of table.tBodies) body.hidden = !body.querySelector("tr:not(.panel, [hidden])");
}

// A sorted table is one list across its groups, so each row then names its own group.
function addSorting(table, rows) {
  const hasGroups = table.tBodies.length > 1;
  for (const { element, group } of rows) {
    if (hasGroups) element.cells[0].dataset.group = group;
  }
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, columnIndex) => {
    const button = createElement("button", { type: "button" });
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const order = NEXT_SORT_ORDER[header.ariaSort ?? "none"];
      for (const other of headers) other.ariaSort = other === header ? order : null;
      const isSorted = order !== "none";
      table.classList.toggle("sorted", isSorted && hasGroups);
      const sign = order === "ascending" ? 1 : -1;
      for (const row of isSorted ? rows.toSorted((a, b) => compareRows(a, b, columnIndex, sign)) : rows) {
        (isSorted ? table.tBodies[0] : row.body).append(row.element);
      }
      hideEmptyGroups(table);
    });
  });
}

function addFilter(table, rows) {
  const input = createElement("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  const columnSelect = createElement("select", { ariaLabel: "Column to filter" });
  const headerOptions = [...table.tHead.rows[0].cells].map((cell, index) => new Option(cell.textContent, index));
  columnSelect.append(new Option("All columns", ""), ...headerOptions);
  const rowCount = createElement("output");
  const controls = createElement("div", { className: "filter" });
  controls.append(input, columnSelect, rowCount);
  table.parentElement.before(controls);
  controls.addEventListener("input", () => {
    const terms = normalizeText(input.value).split(/\s+/);
    for (const { element, group, texts } of rows) {
      const text = normalizeText(columnSelect.value ? texts[columnSelect.value] : [group, ...texts].join(" "));
      element.hidden = !terms.every((term) => text.includes(term));
    }
    hideEmptyGroups(table);
    const visibleCount = rows.filter((row) => !row.element.hidden).length;
    rowCount.value = visibleCount < rows.length ? `${visibleCount} of ${rows.length} rows` : "";
  });
}

for (const table of document.querySelectorAll(":is(.sortable, .large) > table")) {
  const rows = readRows(table);
  if (table.parentElement.matches(".large")) addFilter(table, rows);
  addSorting(table, rows);
}
