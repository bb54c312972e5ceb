// Shows the article of a page, unfolded, and lists what would keep a reader from reading it.
(page) => {
  const LEAST_CONTRAST = 4.5;
  const LEAST_PIXELS = 10;
  const article = document.querySelector("article");
  article.innerHTML = page.match(/<article.*?>(.*)<\/article>/s)[1];
  for (const folded of article.querySelectorAll("details")) folded.open = true;
  document.dispatchEvent(new Event("DOMContentLoaded"));
  for (const animation of document.getAnimations()) animation.finish();

  const faults = new Map();
  const report = (fault, text) => faults.has(fault) || faults.set(fault, text.trim().slice(0, 70));
  const edge = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > edge) report("the page scrolls sideways", "");
  for (const box of article.querySelectorAll("pre, .table-wrapper")) {
    if (box.scrollWidth > box.clientWidth + 1) report(`a ${box.tagName} is cut off`, box.textContent);
  }

  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminances = new Map();
  // That of these colours, each painted over the one before.
  function luminance(colours) {
    const key = colours.join();
    if (!luminances.has(key)) {
      for (pen.fillStyle of ["white", ...colours]) pen.fillRect(0, 0, 1, 1);
      const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data]
        .map((byte) => byte / 255)
        .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
      luminances.set(key, 0.2126 * red + 0.7152 * green + 0.0722 * blue);
    }
    return luminances.get(key);
  }
  const backgrounds = new Map([[null, []]]);
  function behind(element) {
    if (!backgrounds.has(element)) {
      const own = getComputedStyle(element).backgroundColor;
      const below = behind(element.parentElement);
      backgrounds.set(element, own === "rgba(0, 0, 0, 0)" ? below : [...below, own]);
    }
    return backgrounds.get(element);
  }

  const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
  const range = new Range();
  for (let node; (node = texts.nextNode()); ) {
    const element = node.parentElement;
    if (!node.data.trim() || !element.checkVisibility({ visibilityProperty: true })) continue;
    const style = getComputedStyle(element);
    const isDrawn = element instanceof SVGElement;
    const colour = isDrawn ? style.fill : style.color;
    const both = [behind(element), [...behind(element), colour]].map(luminance);
    const contrast = (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
    if (contrast < LEAST_CONTRAST) {
      report(`${colour} on ${behind(element).at(-1)} has contrast ${contrast.toFixed(1)}`, node.data);
    }
    const pixels = parseFloat(style.fontSize) * (isDrawn ? element.getScreenCTM().a : 1);
    if (pixels < LEAST_PIXELS) report(`text is ${pixels.toFixed(1)} px high`, node.data);
    if (element.closest("pre")) continue;
    range.selectNodeContents(node);
    if (range.getBoundingClientRect().right > edge) report("text is off the screen", node.data);
    const table = element.closest("table");
    if (!table || range.getClientRects().length < 2) continue;
    // Prose may break after a hyphen or a slash. Only a word as long as a row may break anywhere.
    for (const word of node.data.matchAll(element.closest("code") ? /\S+/g : /\w+/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const pieces = [...range.getClientRects()].filter((piece) => piece.width);
      const width = pieces.reduce((sum, piece) => sum + piece.width, 0);
      if (pieces.length > 1 && width < 0.9 * table.clientWidth) report("a word is broken", word[0]);
    }
  }
  // The browser then has nothing to paint.
  article.replaceChildren();
  return [...faults].map(([fault, text]) => `${fault}: ${text}`);
}
