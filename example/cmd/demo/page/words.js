// The table of hot words, and its form.

import { $, call, fill, handler } from "./api.js";

const form = $("#word");
const fields = form.elements;
let page = 1;
let editing = null; // the word in the form
let listings = 0; // tells the newest list from a slow one before it

async function list() {
  const query = new URLSearchParams({ page, page_size: 8 });
  const prefix = $("#search").value;
  if (prefix) query.set("title_prefix", prefix);
  const listing = ++listings;
  const result = await call("GET", `hotword?${query}`, { subject: `page ${page}${prefix && ` of ${prefix}…`}` });
  if (listing !== listings) return;
  const pages = Math.max(1, result.total_pages);
  if (page > pages) return turnTo(pages);
  $("#words").replaceChildren(...result.rows.map(row));
  $("#position").textContent = `Page ${page} of ${pages} · ${result.total_count} in all`;
  $("#previous").disabled = page === 1;
  $("#next").disabled = page === pages;
}

function turnTo(number) {
  page = Math.max(1, number);
  return list();
}

function row(word) {
  const tr = fill("#word-template", { title: word.title, sort: word.sort, searches: word.searches });
  const send = (method, body) => call(method, `hotword/${word.id}`, { body, subject: word.title });
  $(".read", tr).onclick = handler(async () => tr.replaceWith(row(await send("GET"))));
  $(".count", tr).onclick = handler(async () => tr.replaceWith(row(await send("PATCH", { searches_by: 1 }))));
  $(".remove", tr).onclick = handler(() => send("DELETE").then(list));
  $(".edit", tr).onclick = () => {
    setEditing(word);
    fields.title.value = word.title;
    fields.sort.value = word.sort;
    fields.title.focus();
  };
  return tr;
}

function setEditing(word) {
  editing = word;
  fields.save.textContent = word ? "Save" : "Add";
  fields.cancel.hidden = !word;
}

form.onreset = () => setEditing(null);
form.onsubmit = handler(async () => {
  const body = { title: fields.title.value, sort: fields.sort.valueAsNumber };
  const options = { body, subject: body.title };
  await (editing ? call("PATCH", `hotword/${editing.id}`, options) : call("POST", "hotword", options));
  form.reset();
  await list();
});
$("#search").oninput = handler(() => turnTo(1));
$("#previous").onclick = handler(() => turnTo(page - 1));
$("#next").onclick = handler(() => turnTo(page + 1));
$("#reload").onclick = handler(list);
handler(list)();
