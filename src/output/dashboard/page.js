// The page is whole without this. It only sorts and hides rows, and never makes markup from their text.
const key = (row, at) => row.cells[at].dataset.key ?? row.cells[at].textContent;
const compare = (one, other) => (isNaN(one - other) ? one.localeCompare(other) : one - other);

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const way = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = way > 0 ? "ascending" : "descending";
    const body = heading.closest("table").tBodies[0];
    body.append(...[...body.rows].sort((one, other) => way * compare(key(one, heading.cellIndex), key(other, heading.cellIndex))));
  });
}

document.querySelector("input").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll("tbody tr")) {
    row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  }
});
