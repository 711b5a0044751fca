// The form for a trade works without this file. It adds pasted and dropped pictures, thumbnails, and tags to press.
const pictureField = document.getElementById("id_pictures");

function takePictures(field) {
  const { mostBytes, most, unsaved } = JSON.parse(document.getElementById("picture-data").textContent);
  const [list, drop, faults] = ["thumbnails", "drop", "picture-faults"].map((id) => document.getElementById(id));
  const chosen = new Set();

  function fillField() {
    const transfer = new DataTransfer();
    for (const file of chosen) transfer.items.add(file);
    field.files = transfer.files;
  }

  function faultOf(file) {
    const kept = list.querySelectorAll("[name=remove_pictures]:not(:checked)").length;
    // A file of no known type is left to the server, which goes by its bytes.
    if (file.type && !field.accept.split(",").includes(file.type)) return "is not a PNG, JPEG, WebP or GIF picture";
    if (file.size > mostBytes) return `is larger than ${mostBytes / 2 ** 20} MiB`;
    if (kept + chosen.size >= most) return `was left out, because a trade can have ${most} pictures`;
    return "";
  }

  function showThumbnail(file) {
    const [item, image, remove] = ["li", "img", "button"].map((name) => document.createElement(name));
    Object.assign(image, { src: URL.createObjectURL(file), alt: `${file.name}, not saved yet` });
    Object.assign(remove, { type: "button", textContent: `Leave out ${file.name}` });
    remove.addEventListener("click", () => {
      chosen.delete(file);
      URL.revokeObjectURL(image.src);
      item.remove();
      fillField();
      field.focus();
    });
    item.append(image, remove);
    list.append(item);
  }

  function add(files) {
    const refusals = [];
    for (const file of [...files]) {
      const fault = faultOf(file);
      if (fault) {
        refusals.push(`${file.name} ${fault}.`);
      } else {
        chosen.add(file);
        showThumbnail(file);
      }
    }
    faults.textContent = refusals.join("\n");
    fillField();
  }

  field.addEventListener("change", () => add([...field.files].filter((file) => !chosen.has(file))));
  document.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // A spreadsheet puts a picture of its cells beside their text, and in a text field the text is meant.
    const isText = types.includes("text/plain") && event.target.matches?.("textarea, input[type=text]");
    if (!files.length || isText) return;
    event.preventDefault();
    add(files);
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    drop.classList.add("ready");
  });
  document.addEventListener("dragleave", () => drop.classList.remove("ready"));
  document.addEventListener("drop", (event) => {
    drop.classList.remove("ready");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    add(event.dataTransfer.files);
  });

  document.getElementById("drop-hint").hidden = false;
  const bytesOf = (data) => Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
  add([...field.files, ...unsaved.map(({ name, type, data }) => new File([bytesOf(data)], name, { type }))]);
}

function offerTags(offered) {
  const field = document.getElementById("id_tags");
  // A name in double quotes may hold commas.
  const typed = () => (field.value.match(/(?:"[^"]*"|[^,])+/g) ?? []).map((tag) => tag.trim()).filter(Boolean);
  const isSame = (tag, button) => tag.toLowerCase() === button.textContent.toLowerCase();

  function markTyped() {
    for (const button of offered.children) button.setAttribute("aria-pressed", typed().some((tag) => isSame(tag, button)));
  }

  for (const button of offered.children) {
    button.addEventListener("click", () => {
      const others = typed().filter((tag) => !isSame(tag, button));
      field.value = (others.length < typed().length ? others : [...others, button.textContent]).join(", ");
      markTyped();
    });
  }
  field.addEventListener("input", markTyped);
  markTyped();
  offered.hidden = false;
}

if (pictureField) takePictures(pictureField);
const knownTags = document.getElementById("known-tags");
if (knownTags) offerTags(knownTags);
