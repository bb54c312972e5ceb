// Sphinx finds only pages that hold every word of a query. A pasted error also holds the user's own
// names and paths, so it is recognised by its pattern here, and its crimes are listed first.
document.addEventListener("DOMContentLoaded", () => {
  const results = document.getElementById("search-results");
  const query = new URLSearchParams(window.location.search).get("q");
  if (!results || !query) return;

  const list = document.createElement("ul");
  list.className = "search";
  const listed = new Set();
  // As in `jaxcrimes explain`: the earliest match leads, then the longest; a class name comes last.
  const text = query.split(/\s+/).join(" ");
  const byText = KNOWN_ERRORS.map((error) => [text.match(new RegExp(error.pattern, "i")), error])
    .filter(([match]) => match)
    .sort(([one], [other]) => one.index - other.index || other[0].length - one[0].length)
    .map(([, error]) => error);
  const byName = KNOWN_ERRORS.filter((error) => new RegExp(error.namePattern).test(text));
  for (const error of byText.length ? byText : byName) {
    for (const [position, [title, page]] of error.pages.entries()) {
      if (listed.has(page)) continue;
      listed.add(page);
      const item = list.appendChild(document.createElement("li"));
      const link = item.appendChild(document.createElement("a"));
      link.href = page;
      link.textContent = title;
      const context = item.appendChild(document.createElement("p"));
      context.className = "context";
      context.textContent = position ? "This can raise the same error." : error.meaning;
    }
  }
  if (!listed.size) {
    if (!/(Error|Exception|Warning): ./.test(text)) return;
    const note = document.createElement("p");
    note.id = "not-covered";
    note.textContent =
      "No page covers this message. “jaxcrimes run your_script.py” shows the line that raised it, " +
      "and the values there.";
    // Pages that merely share its words would mislead.
    results.before(note);
    results.hidden = true;
    return;
  }
  const heading = document.createElement("h2");
  heading.textContent = "Crimes behind this error";
  results.classList.add("recognised");
  results.prepend(heading, list);
});
