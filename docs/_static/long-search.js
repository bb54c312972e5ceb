// Servers refuse an address as long as a traceback, so it goes after the `#`, which they never get.
document.addEventListener("submit", (event) => {
  const pasted = event.target.elements.q?.value ?? "";
  if (pasted.length <= 500) return;
  event.preventDefault();
  const address = new URL(event.target.action);
  // The time makes the address new, or the browser would not load the search page again.
  address.search = new URLSearchParams({ q: pasted.slice(-100), at: Date.now() });
  address.hash = new URLSearchParams({ pasted: pasted.slice(-200000) });
  window.location = address;
});
