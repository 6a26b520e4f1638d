// Sends a file twice: as a dry run when it is chosen, and for real when the preview is confirmed.
"use strict";

const importForm = document.getElementById("import");
const options = importForm.elements;
const preview = document.getElementById("preview");
const progress = document.getElementById("progress");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const linesOf = (textarea) => textarea.value.split("\n").map((line) => line.trim()).filter(Boolean);

// answered holds the options that were filled in by answers about the file of this name.
const answered = { name: "", options: new Set() };
let sending, previewing, importing = false;
// clicking lasts while a button of the preview is held down. A preview that replaced it then would swallow the click.
let clicking;

function importQuery() {
  const query = new URLSearchParams(), given = new FormData(importForm);
  for (const name of ["sheet", "header", "decimal", "dates", "encoding", "quotes", "hidden_rows", "again", "only_new", "mend", "as_done"]) {
    if (given.get(name)?.trim()) query.set(name, given.get(name).trim());
  }
  if (options.delimiter.value) query.set("delimiter", options.delimiter.value.trim() || options.delimiter.value);
  for (const name of ["set", "column"]) for (const line of linesOf(options[name])) query.append(name, line);
  return query;
}

function importBody() {
  const { file, attachments, folder, nest, nest_field: field, nest_column: column } = options;
  const body = new FormData();
  body.append("file", file.files[0]);
  for (const attachment of attachments?.files ?? []) body.append("attachment", attachment);
  for (const attachment of folder?.files ?? []) {
    body.append("attachment:" + encodeURIComponent(attachment.webkitRelativePath.replace(/^[^/]*\//, "")), attachment);
  }
  if (nest.files[0]) body.append(`nest:${field.value.trim()}:${column.value.trim()}`, nest.files[0]);
  return body;
}

function showProgress(text, share) {
  const bar = progress.querySelector("progress");
  progress.hidden = preview.hasChildNodes() && !importing; // it would push away what is being clicked
  progress.querySelector("p").hidden = !importing;
  progress.querySelector("b").textContent = text;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
}

function showProblem(text) {
  preview.replaceChildren(Object.assign(document.createElement("p"), { className: "callout bad", role: "alert", textContent: text }));
}

function showAnswer(request) {
  const page = new DOMParser().parseFromString(request.responseText, "text/html");
  if (request.status === 401) showProblem("Your session has ended, and nothing was imported. Sign in in another tab, then choose the file again.");
  else if (page.querySelector("main, .card, .callout")) preview.replaceChildren(...(page.querySelector("main .empty") ?? page.body).childNodes);
  else showProblem(`The file was refused on its way to the engine, with the status ${request.status}.`);
}

// post resolves when the request has ended in any way. Unlike fetch, XMLHttpRequest reports an upload's progress.
function post(query, body, onSent) {
  const request = (sending = new XMLHttpRequest());
  request.upload.onprogress = ({ loaded, total }) => showProgress("Sending the file…", loaded / total);
  request.upload.onload = () => onSent(request);
  showProgress("Sending the file…");
  request.open("POST", `${importForm.action}?${query}`);
  request.send(body);
  return new Promise((resolve) => { request.onloadend = () => resolve(request); });
}

async function previewFile({ keepsOld = false } = {}) {
  sending?.abort();
  sending = null;
  progress.hidden = true;
  if (!keepsOld) preview.replaceChildren();
  const file = options.file.files[0];
  document.getElementById("chosen").textContent = file?.name ?? "Drop a file here, or choose one";
  if (!file) return;
  const query = importQuery();
  query.set("dry_run", true);
  preview.ariaBusy = true;
  const request = await post(query, importBody(), () => showProgress("Reading the file…"));
  await clicking;
  if (request !== sending) return;
  progress.hidden = true;
  preview.ariaBusy = false;
  if (request.status) showAnswer(request);
  else showProblem("The file could not be sent. If it has changed since you chose it, choose it again.");
}

// confirmImport waits for a preview that is under way, and goes on only if that shows the figures that were confirmed.
async function confirmImport(button) {
  if (!previewing) return importFile(button.dataset);
  const figures = () => [...preview.querySelectorAll("#summary :is(button, #import-counts, .total), :scope > .callout")].map((e) => e.textContent).join();
  const confirmed = figures(), awaited = previewing;
  button.disabled = true;
  await awaited;
  const renewed = preview.querySelector("#summary button:enabled");
  if (previewing || importing || !renewed) return;
  if (figures() === confirmed) return importFile(renewed.dataset);
  const text = "Nothing is imported yet: with your option the file reads otherwise. Look again, and confirm.";
  preview.prepend(Object.assign(document.createElement("p"), { id: "recounted", className: "callout warn", role: "alert", textContent: text }));
}

// An import's rows are drafts until it ends, so their count tells how far it is.
async function followDrafts(request, rows) {
  let most = 0;
  while (request.readyState !== XMLHttpRequest.DONE) {
    const drafts = await fetch(importForm.dataset.drafts).then((response) => response.json()).catch(() => most);
    if (request.readyState === XMLHttpRequest.DONE) return;
    most = Math.max(most, drafts);
    if (drafts < most) showProgress("Putting the items into the queue…", 1 - drafts / most / 2);
    else showProgress(`Stored ${drafts.toLocaleString("en")} of ${rows.toLocaleString("en")} rows…`, drafts / rows / 2);
    await pause(500);
  }
}

// A fault of the engine or of a proxy may have come after the rows were stored.
const isUnanswered = (request) => request.status === 0 || request.status >= 500;

// A browser refuses to read a file that has changed since it was chosen.
const isUnchanged = (file) => file.slice(0, 1).arrayBuffer().then(() => true, () => false);

function setImporting(on) {
  importing = on;
  progress.hidden = true;
  // A change of options would break off the import.
  for (const control of options) control.disabled = on;
}

// importFile asks once more for an answer that was lost. Under the same key, that adds nothing twice.
async function importFile({ rows, once }) {
  const query = importQuery(), body = importBody();
  query.set("once", once);
  preview.replaceChildren();
  setImporting(true);
  if (!(await isUnchanged(options.file.files[0]))) {
    setImporting(false);
    return showProblem("The file has changed since its preview. Choose it again.");
  }
  const send = () => post(query, body, (request) => followDrafts(request, Number(rows)));
  let request = await send();
  if (isUnanswered(request)) {
    showProgress("No answer came. Asking what has become of the import…");
    await pause(1000);
    request = await send();
  }
  setImporting(false);
  if (request.status === 201) return location.assign(request.getResponseHeader("Location"));
  if (!isUnanswered(request)) return showAnswer(request);
  const unanswered = document.getElementById("unanswered").content.cloneNode(true);
  Object.assign(unanswered.querySelector("button").dataset, { rows, once });
  if (request.status) showAnswer(request);
  preview.prepend(unanswered);
}

function answer(name, value) {
  const option = options[name];
  if (option.type === "checkbox") option.checked = true;
  else option.value = value;
  answered.options.add(option);
}

// mapColumn takes the field's former header from it, and the header from its former field.
function mapColumn(header, field) {
  const others = linesOf(options.column).filter((line) => !line.endsWith("=" + field) && line.replace(/=[^=]*$/, "") !== header);
  answer("column", [...others, ...(header ? [`${header}=${field}`] : [])].join("\n"));
}

// What was true of one file must not decide how the next is read.
function forgetAnswersUnlessAbout(file) {
  if (!file || file.name === answered.name) return;
  for (const option of answered.options) {
    if (option.type === "checkbox") option.checked = false;
    else option.value = "";
  }
  answered.options.clear();
  answered.name = file.name;
}

importForm.addEventListener("change", async ({ target }) => {
  const field = target.dataset.maps;
  if (field) mapColumn(target.value, field);
  if (target === options.file) forgetAnswersUnlessAbout(target.files[0]);
  // A typed option counts as changed only when it is left, which may be by a click on the preview. That must stay for it.
  const pending = (previewing = previewFile({ keepsOld: target.matches("textarea, input:not([type])") }));
  await pending;
  if (previewing === pending) previewing = null;
  if (field) preview.querySelector(`[data-maps="${CSS.escape(field)}"]`)?.focus();
});
preview.addEventListener("mousedown", ({ target, button }) => {
  if (button !== 0 || !target.closest("button")) return;
  clicking = new Promise((resolve) => addEventListener("mouseup", () => setTimeout(resolve), { once: true }));
});
preview.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-option]");
  // The second half of a double click may land on the next question.
  if (!button || detail > 1) return;
  if (button.dataset.option === "column") mapColumn(...button.value.split(/=(?=[^=]*$)/));
  else answer(button.dataset.option, button.value);
  previewFile();
});
// Enter in an option must not confirm an import.
importForm.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input:not([type=file]), select")) {
    event.preventDefault();
    event.target.blur();
  }
});
importForm.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.submitter && !importing) confirmImport(event.submitter);
});
// Choosing a file again, after it was corrected, must count as a change.
options.file.addEventListener("click", ({ target }) => {
  target.value = "";
  previewFile();
});
addEventListener("beforeunload", (event) => {
  if (importing) event.preventDefault();
});
addEventListener("pagehide", () => {
  if (!importing) return;
  leaveWord(`You left while ${options.file.files[0].name} was being imported. Unless Imports lists it, none of its rows was added.`);
});
