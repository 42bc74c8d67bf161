// Mark each glossary term at its first use in a block of text, and show its definition there.
const TEXT_BLOCKS = "p, li:not(:has(p, li)), figcaption, thead th:not(:has(button))";
const EXCLUDED_BLOCKS = "#TOC, header, dl, .banner, .author, .download, .page-links, #refs";
const VIEWPORT_MARGIN = 8;

// "Confidence interval (CI)" and "Model, or classifier" each give two patterns. Acronyms match in upper case only.
function createPatterns(termElement) {
  const names = termElement.textContent.replace(/\s+/g, " ").split(/, or |[()]/).map((name) => name.trim());
  const patterns = names.filter(Boolean).map((name) => {
    const source = name.replace(/[.*+?^${}|[\]\\]/g, "\\$&").replaceAll(" ", "\\s+");
    return new RegExp(`\\b${source}s?\\b`, name === name.toUpperCase() ? "" : "i");
  });
  // The symbol in "*p* value" also stands alone, as in "p = .03".
  const symbol = termElement.querySelector("em")?.textContent ?? "";
  return /^[a-z]$/.test(symbol) ? [...patterns, new RegExp(`\\b${symbol}(?=\\s[=<>≤])`)] : patterns;
}

// Return the range of the first match in `block` that lies outside links and other terms, or null.
function findRange(block, patterns) {
  if (!patterns.some((pattern) => pattern.test(block.textContent))) return null;
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  const segments = [];
  let text = "";
  while (walker.nextNode()) {
    const node = walker.currentNode;
    segments.push({ node, start: text.length });
    text += node.parentElement.closest("a, code, math, .term") ? "\0".repeat(node.length) : node.data;
  }
  const [match] = patterns.map((pattern) => pattern.exec(text)).filter(Boolean).sort((a, b) => a.index - b.index);
  if (!match) return null;
  const end = match.index + match[0].length;
  const first = segments.findLast(({ start }) => start <= match.index);
  const last = segments.findLast(({ start }) => start < end);
  const range = new Range();
  range.setStart(first.node, match.index - first.start);
  range.setEnd(last.node, end - last.start);
  return range;
}

const tooltip = Object.assign(document.createElement("div"), { id: "definition", role: "tooltip", hidden: true });
document.body.append(tooltip);
let hideTimer;

function showDefinition(marker, termElement) {
  clearTimeout(hideTimer);
  tooltip.innerHTML = `<b>${termElement.innerHTML}</b> ${termElement.nextElementSibling.innerHTML}`;
  tooltip.hidden = false;
  const anchor = marker.getBoundingClientRect();
  const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - VIEWPORT_MARGIN;
  const fitsBelow = anchor.bottom + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${scrollX + Math.max(VIEWPORT_MARGIN, Math.min(anchor.left, maxLeft))}px`;
  tooltip.style.top = `${scrollY + (fitsBelow ? anchor.bottom : anchor.top - tooltip.offsetHeight)}px`;
}

const hideDefinition = () => (tooltip.hidden = true);

// The delay lets the pointer move from the term onto its definition.
function scheduleHide(event) {
  if (event.pointerType === "mouse") hideTimer = setTimeout(hideDefinition, 200);
}

function markTerm(range, termElement) {
  const marker = Object.assign(document.createElement("span"), { className: "term", tabIndex: 0 });
  marker.setAttribute("aria-describedby", termElement.nextElementSibling.id);
  marker.append(range.extractContents());
  range.insertNode(marker);
  for (const type of ["pointerenter", "focus", "click"]) {
    marker.addEventListener(type, () => showDefinition(marker, termElement));
  }
  marker.addEventListener("pointerleave", scheduleHide);
  marker.addEventListener("blur", hideDefinition);
}

tooltip.addEventListener("pointerenter", () => clearTimeout(hideTimer));
tooltip.addEventListener("pointerleave", scheduleHide);
addEventListener("pointerdown", (event) => event.target.closest(".term, #definition") || hideDefinition());
addEventListener("keydown", (event) => event.key === "Escape" && hideDefinition());

const blocks = [...document.querySelectorAll(TEXT_BLOCKS)].filter((block) => !block.closest(EXCLUDED_BLOCKS));
const termElements = [...document.querySelectorAll("#sec-glossary dt, #sec-glossary + dl dt")];
// Longer terms go first, so that one is not split by a term that it contains.
termElements.sort((a, b) => b.textContent.length - a.textContent.length).forEach((termElement, index) => {
  termElement.nextElementSibling.id = `definition-${index}`;
  const patterns = createPatterns(termElement);
  for (const block of blocks) {
    const range = findRange(block, patterns);
    if (range) markTerm(range, termElement);
  }
});
