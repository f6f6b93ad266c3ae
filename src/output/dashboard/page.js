// The page is whole without this script. It only sorts and hides rows, and never makes markup from their text.

function sortKey(row, column) {
  const cell = row.cells[column];
  return cell.dataset.key ?? cell.textContent;
}

// Compares two keys as numbers if both are numbers, and otherwise as text.
function compare(first, second) {
  const difference = first - second;
  return Number.isNaN(difference) ? first.localeCompare(second) : difference;
}

function sortBy(heading) {
  const ascending = heading.ariaSort !== "ascending";
  for (const sibling of heading.parentNode.cells) {
    sibling.ariaSort = null;
  }
  heading.ariaSort = ascending ? "ascending" : "descending";

  const direction = ascending ? 1 : -1;
  const column = heading.cellIndex;
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows];
  rows.sort((first, second) => direction * compare(sortKey(first, column), sortKey(second, column)));
  body.append(...rows);
}

function showOnlyRowsMatching(filter) {
  const words = filter.toLowerCase().split(/\s+/);
  const rows = [...document.querySelectorAll("tbody")].flatMap((body) => [...body.rows]);
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
const filterBox = document.querySelector("input");
filterBox?.addEventListener("input", () => showOnlyRowsMatching(filterBox.value));
