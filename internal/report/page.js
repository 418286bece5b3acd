// Sorts a table by the column that is clicked, and keeps the rows that hold every word of its filter.
for (const box of document.querySelectorAll(".problems")) {
  const body = box.querySelector("tbody"), filter = box.querySelector("input"), heads = [...box.querySelectorAll("th")];
  const rows = [...body.rows].map(row => ({row, text: (row.cells[0].textContent + " " + row.cells[1].textContent).toLowerCase()}));
  const collator = new Intl.Collator("en", {numeric: true});
  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const kept = rows.filter(r => words.every(word => r.text.includes(word)));
    body.replaceChildren(...kept.map(r => r.row));
    box.querySelector("output").textContent = `${kept.length} of ${rows.length}`;
  };
  heads.forEach((head, column) => {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    button.onclick = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      for (const r of rows) {
        const cell = r.row.cells[column];
        r.key = "n" in cell.dataset ? Number(cell.dataset.n) : cell.firstChild.textContent;
      }
      rows.sort((a, b) => sign * (typeof a.key === "number" ? a.key - b.key : collator.compare(a.key, b.key)));
      show();
    };
  });
  filter.oninput = show;
  filter.parentNode.hidden = false;
}
