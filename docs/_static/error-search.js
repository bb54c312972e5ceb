// Sphinx finds only pages that hold every word of a query. A pasted error also holds the user's own
// names and paths, so it is recognised by its pattern here, and its crimes are listed first.
document.addEventListener("DOMContentLoaded", () => {
  const results = document.getElementById("search-results");
  const query = new URLSearchParams(window.location.search).get("q");
  if (!results || !query) return;

  const list = document.createElement("ul");
  list.className = "search";
  const listed = new Set();
  // A message may go on to mention other errors, so the earliest match leads.
  const matches = KNOWN_ERRORS.map((error) => [query.search(new RegExp(error.pattern, "i")), error])
    .filter(([position]) => position >= 0)
    .sort(([one], [other]) => one - other);
  for (const [, error] of matches) {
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
  if (!listed.size) return;
  const heading = document.createElement("h2");
  heading.textContent = "Crimes behind this error";
  results.classList.add("recognised");
  results.prepend(heading, list);
});
