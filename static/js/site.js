// The pages work without this file. It tidies what htmx sends, and says when a request fails.
const failure = document.getElementById("request-failed");

document.addEventListener("htmx:configRequest", ({ detail }) => {
  for (const [name, value] of [...detail.formData]) {
    if (value === "") detail.formData.delete(name);
  }
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A filter that is not valid comes back as a message to show in place of the results.
  if (detail.xhr.status === 400 && detail.xhr.getResponseHeader("Content-Type").startsWith("text/html")) {
    detail.shouldSwap = true;
    detail.isError = false;
  }
});

document.addEventListener("htmx:afterSwap", () => (failure.hidden = true));
for (const event of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(event, () => {
    failure.hidden = false;
    failure.scrollIntoView({ block: "nearest" });
  });
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}
