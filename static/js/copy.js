// A browser offers the clipboard only on HTTPS and on loopback. Elsewhere a click on the text selects all of it.
for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  const text = document.getElementById(button.dataset.copy);
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  });
}
