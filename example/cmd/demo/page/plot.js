// The live plot, from the differences between readings of db.Stats().

import { $, call, handler } from "./api.js";

const interval = 250; // ms
const span = 30_000; // ms, across the plot
const width = 120; // of the plot's viewBox
const load = $("#load").elements;
let readings = [];

const sum = (kinds, count) => kinds.reduce((total, kind) => total + count(kind), 0);

// between returns what happened to some kinds of entry from one reading to another.
function between(first, last, kinds) {
  const grew = (field) => sum(kinds, (kind) => last.table[kind][field] - first.table[kind][field]);
  const hits = grew("local_hits") + grew("cache_hits");
  const reads = hits + grew("misses");
  return { reads, rate: hits / reads, loads: grew("loads") };
}

// line has a gap wherever nothing was read.
function line(kind) {
  const now = readings.at(-1).time;
  let path = "";
  let drawing = false;
  for (let i = 1; i < readings.length; i++) {
    const { reads, rate } = between(readings[i - 1], readings[i], [kind]);
    const point = `${width * (1 - (now - readings[i].time) / span)} ${100 - 100 * rate}`;
    if (reads) path += drawing ? `L${point}` : `M${point}h0`;
    drawing = reads > 0;
  }
  return path;
}

function draw() {
  for (const kind of ["rows", "lists"]) $(`#${kind}-line`).setAttribute("d", line(kind));
  const [first, last] = [readings.at(-8) ?? readings[0], readings.at(-1)];
  const { reads, rate, loads } = between(first, last, ["rows", "lookups", "lists", "counts"]);
  const perSecond = (n) => Math.round(n && (1000 * n) / (last.time - first.time)).toLocaleString();
  $("#rate").textContent = reads ? `${(100 * rate).toFixed(1)}%` : "–";
  $("#reads").textContent = perSecond(reads);
  $("#loads").textContent = perSecond(loads);
}

function showLoad() {
  load.share.value = `${load.writes.value}%`;
  if (load.on.checked) $("#hint").hidden = true;
}

async function poll() {
  try {
    const state = await call("GET", "demo/state");
    if (readings.length === 0) {
      load.on.checked = state.load.on;
      load.writes.value = state.load.writes;
      showLoad();
    }
    const time = performance.now();
    readings = [...readings.filter((r) => time - r.time < span), { time, table: state.stats.tables.hotword }];
    $("#status").textContent = state.stats.breaker_open ? "Redis is down, so PostgreSQL answers" : `PostgreSQL, cached in ${state.cache}`;
    draw();
  } catch {
    $("#status").textContent = "The demo does not answer";
    readings = [];
  }
  setTimeout(poll, interval);
}

$("#load").oninput = showLoad;
$("#load").onchange = handler(() => call("PUT", "demo/load", { body: { on: load.on.checked, writes: load.writes.valueAsNumber } }));
$("#flush").onclick = handler(() => call("POST", "demo/flush", { subject: "hotword" }));
poll();
