// Sphinx highlights the words of a search inside `div.body`, which this theme lacks. It would then
// go through the whole page, and throw when a word is in the title of one of the theme's icons.
document.querySelector(".article-container")?.classList.add("body");

// A sentence or a pasted error would light up half the page, and so would a word of a letter or two.
// A link to a section needs no highlights: the theme marks its heading.
(() => {
  const words = localStorage.getItem("sphinx_highlight_terms")?.split(" ") ?? [];
  const telling = words.length > 3 || location.hash ? [] : words.filter((word) => word.length > 2);
  localStorage.setItem("sphinx_highlight_terms", telling.join(" "));
})();
