// A double click sends a form once. The second answer would replace the first, which may hold a secret that is shown once.
const PAUSE = 3000; // milliseconds, after which a form whose request was stopped can be sent again
let sentAt = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method")?.toLowerCase() !== "post") return;
  if (event.timeStamp - sentAt.get(form) < PAUSE) event.preventDefault();
  else sentAt.set(form, event.timeStamp);
});

// The Back button can bring a page back as it was left.
window.addEventListener("pageshow", () => (sentAt = new WeakMap()));
