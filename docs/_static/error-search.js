// Sphinx finds only pages that hold every word of a query. A pasted error also holds the user's own
// names and paths, so it is recognised here, and its crimes are listed first. The steps are those of
// `_tracebacks.py` and `_errors.py` in jaxcrimes/crimes, and the tables come from there.
(() => {
  const { cleaning, patterns, limits } = TRACEBACK_FORMAT;
  const first = (name, text) => text.match(new RegExp(patterns[name]));
  const all = (name, text) => [...text.matchAll(new RegExp(patterns[name], "g"))];
  const endOf = (match) => match.index + match[0].length;
  const withoutFrames = (name, message) => ({ name, message, called: "", line: "", mayBeFromJax: true });

  function readErrors(pasted) {
    for (const [pattern, replacement] of cleaning) {
      pasted = pasted.replace(new RegExp(pattern, "g"), replacement.replace("\\1", "$1"));
    }
    if (!first("head", pasted) && !first("frame", pasted)) {
      return [withoutFrames("", pasted.slice(-limits.message))];
    }
    const distinct = new Map();
    let isCaught = false;
    for (const part of pasted.split(new RegExp(patterns.start)).reverse()) {
      const isInChain = first("cause", part) || !first("head", part);
      isCaught = first("caught", part) || (isCaught && isInChain);
      for (const error of isCaught ? [] : errorsIn(part)) {
        if (distinct.size >= limits.exceptions || first("plain_class", error.name)) continue;
        const key = error.message.replace(/\d/g, "");
        if (!distinct.has(key)) distinct.set(key, error);
      }
    }
    return [...distinct.values()];
  }

  function* errorsIn(part) {
    const heads = all("head", part);
    if (!heads.length) return;
    const head = first("pytest_head", part) ?? heads[0];
    const stack = part.slice(0, head.index);
    const message = part.slice(endOf(head)).slice(0, limits.message);
    if (first("frame", stack) || stack.includes("\u25b6") || first("quoted_traceback", message)) {
      let [called, line] = callAndLine(stack);
      if (!called && first("pytest_ends_in_jax", message)) {
        called = all("definition", stack).at(-1)?.[1] ?? "";
      }
      const mayBeFromJax = Boolean(first("sign_of_jax", stack + message));
      yield { name: head[1], message, called, line, mayBeFromJax };
      return;
    }
    let end = part.length;
    for (const each of heads.reverse()) {
      yield withoutFrames(each[1], part.slice(endOf(each), end).slice(0, limits.message));
      end = each.index;
    }
  }

  function callAndLine(stack) {
    let [called, start, end] = ["", 0, stack.length];
    for (const frame of all("frame", stack).reverse()) {
      const path = stack.slice(Math.max(frame.index - limits.path, 0), frame.index);
      if (!first("jax_file", path)) {
        start = endOf(frame);
        break;
      }
      [called, end] = [first("tracers_own", path + frame[0]) ? called : frame[1], frame.index];
    }
    const code = stack.slice(start, end);
    const pointedAt = first("failed_line", code.slice(code.lastIndexOf("\u25b6")).slice(0, limits.line));
    return [called, pointedAt ? pointedAt[1] : code.slice(0, limits.line)];
  }

  function entriesFor(error) {
    const hasClues = (known) => Object.keys(known.clues).length > 0;
    const patternOf = (known) => (!error.name && known.clues.message) || known.pattern;
    const showsClue = ([field, clue]) => new RegExp(clue).test(error[field]);
    const fitting = KNOWN_ERRORS.filter(
      (known) =>
        (error.mayBeFromJax || !known.needsJax) &&
        (!hasClues(known) || Object.entries(known.clues).some(showsClue)),
    );
    const toldApart = new Set(fitting.filter(hasClues).map((known) => known.pattern));
    const byText = fitting
      .filter((known) => hasClues(known) || !toldApart.has(known.pattern))
      .map((known) => [error.message.match(new RegExp(patternOf(known), "i")), known])
      .filter(([match]) => match)
      .sort(([one], [other]) => one.index - other.index || endOf(other) - endOf(one))
      .map(([, known]) => known);
    const names = (error.name || error.message).split(/\W+/);
    return byText.length ? byText : fitting.filter((known) => names.includes(known.tellingClass));
  }

  function showCrimes(entries, results) {
    const list = document.createElement("ul");
    list.className = "search";
    const listed = new Set();
    for (const entry of entries) {
      for (const [position, [title, page, anchor]] of entry.pages.entries()) {
        if (listed.has(page)) continue;
        listed.add(page);
        const item = list.appendChild(document.createElement("li"));
        const link = item.appendChild(document.createElement("a"));
        link.href = page + anchor;
        link.textContent = title;
        if (anchor) {
          const message = item.appendChild(document.createElement("p"));
          message.appendChild(document.createElement("code")).textContent = entry.says;
        }
        const context = item.appendChild(document.createElement("p"));
        context.className = "context";
        const meaning = position ? "This can raise the same error." : entry.meaning;
        for (const [index, words] of meaning.split("`").entries()) {
          context.appendChild(document.createElement(index % 2 ? "code" : "span")).textContent = words;
        }
      }
    }
    const heading = document.createElement("h2");
    heading.textContent = "Crimes behind this error";
    results.classList.add("recognised");
    results.prepend(heading, list);
  }

  function showNotCovered(results) {
    const note = document.createElement("p");
    note.id = "not-covered";
    note.textContent =
      "No page covers this message. “jaxcrimes run your_script.py” shows the line that raised it, " +
      "and the values there.";
    // Pages that merely share its words would mislead.
    results.before(note);
    results.hidden = true;
  }

  document.addEventListener("DOMContentLoaded", () => {
    const results = document.getElementById("search-results");
    const query = new URLSearchParams(window.location.search).get("q");
    if (!results || !query) return;
    const whole = new URLSearchParams(window.location.hash.slice(1)).get("pasted") ?? query;
    const errors = readErrors(whole);
    const entries = errors.map(entriesFor).find((found) => found.length);
    results.classList.toggle("pasted", Boolean(entries) && whole.trim().split(/\s+/).length > 3);
    if (entries) showCrimes(entries, results);
    else if (errors[0]?.name !== "") showNotCovered(results);
  });
})();
