// Sphinx highlights the words of a search inside `div.body`, which this theme lacks. It would then
// go through the whole page, and throw when a word is in the title of one of the theme's icons.
document.querySelector(".article-container")?.classList.add("body");
