// Marks a reader's prediction, and unfolds the answer below it.
document.addEventListener("DOMContentLoaded", () => {
  for (const drill of document.querySelectorAll(".drill")) {
    const form = drill.querySelector("form");
    const { kind, line } = form.elements;
    form.addEventListener("change", () => (line.disabled = kind.value === "runs"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const isKind = kind.value === form.dataset.kind;
      const isLine = !form.dataset.line || form.dataset.line.split(" ").includes(line.value);
      form.querySelector("output").value = !isKind ? "No." : isLine ? "Right." : "Not that line.";
      drill.querySelector("details").open = true;
    });
  }
});
