// A table that is too wide for the screen is shown row by row, each cell below its column's name.
document.addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll(".table-wrapper > table")) {
    const names = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll("td")) {
      cell.dataset.column = names[cell.cellIndex] ?? "";
      cell.classList.toggle("sentence", cell.textContent.length > 50);
    }
    const room = table.parentElement;
    const fit = () => {
      table.classList.remove("stacked");
      table.classList.toggle("stacked", room.scrollWidth > room.clientWidth);
    };
    fit();
    window.addEventListener("resize", fit);
    table.closest("details")?.addEventListener("toggle", fit);
  }
});
