// Marks a reader's prediction, and unfolds the answer below it.
document.addEventListener("DOMContentLoaded", () => {
  for (const drill of document.querySelectorAll(".drill")) {
    const form = drill.querySelector("form");
    const { kind, line } = form.elements;
    const verdict = form.querySelector("output");
    form.addEventListener("input", () => {
      line.disabled = kind.value === "runs";
      verdict.value = "";
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const isKind = kind.value === form.dataset.kind;
      const isLine = !form.dataset.line || form.dataset.line.split(" ").includes(line.value);
      verdict.value = !isKind ? "No." : isLine ? "Right." : "Not that line.";
      drill.querySelector("details").open = true;
    });
  }
});
