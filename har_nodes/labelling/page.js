// What the keys, the buttons and the mouse do.
import { covers, Labels, overlap, request, setDuration, SHORTEST, span } from "./labels.js";
import { Stage } from "./stage.js";
import { clock, element, Timeline } from "./timeline.js";

const $ = (id) => document.getElementById(id);
const say = (id, text, failed) => Object.assign($(id), { textContent: text, className: failed ? "failed" : "" });
const clean = (text) => text.normalize("NFC").toLowerCase().trim().replace(/\s+/g, " ");
const rounded = (time) => Math.round(time * 1000) / 1000;

const [settings, sheet] = await Promise.all([request("settings"), request("labels")]).catch((error) => {
  say("progress", error.message, true);
  throw error;
});
const labels = new Labels(sheet, (text, failed) => say("saving", text, failed));
const palette = [...new Set([...settings.first, ...sheet.labels, ...settings.labels])];
const subjects = new Map(); // what was typed for each person
const trackless = sheet.rows.some((row) => row.track === null); // such rows mean the main person
let reel = { duration: 0, tracks: [], suggestions: [] };
let time = 0, person = null, main = null, selected = null, marked = null;
let playing = false, drawnAt = 0, pending = false;

// People

const personOf = (track) => (trackless && !reel.crowded ? main : track ?? main);
const own = (rows) => rows.filter((row) => personOf(row.track) === person);
const under = (rows) => own(rows).findLast((row) => covers(row, time));
const subject = () => subjects.get(person) ?? own(labels.rows)[0]?.subject ?? settings.subject;
const colorOf = (label) => `hsl(${(145 + 137.5 * palette.indexOf(label)) % 360} 62% 66%)`;

function choose(track) {
  person = track;
  selected = marked = null;
  $("person").value = track;
  $("subject").value = subject();
  const [, first, last] = reel.tracks.find(([each]) => each === track) ?? [];
  if (time < first || time > last) seek(first);
}

function nextPerson(step) {
  const people = [...$("person").options].map((option) => Number(option.value));
  if (people.length) choose(people.at((people.indexOf(person) + step) % people.length));
}

function nameSubject() {
  const name = clean($("subject").value), before = subject();
  subjects.set(person, name);
  const renamed = own(labels.rows).filter((row) => row.subject === before);
  if (!renamed.length || name === before) return;
  selected = null;
  labels.set(labels.rows.map((row) => (renamed.includes(row) ? { ...row, subject: name } : row)));
}

// Editing

function newRow({ start, end }, label) {
  const track = trackless && person === main ? null : person;
  return { subject: subject(), label, start: rounded(start), end: rounded(end), track, extra: {} };
}

function put(row, old) {
  const [start, end] = span(row);
  if (end - start < SHORTEST || person === null) return;
  labels.put(row, own(labels.rows), old);
  [selected, marked] = [row, null];
}

// The label goes to the marked time, else the selected row, else whatever is under the playhead.
function give(label) {
  if (!label) return;
  if (!palette.includes(label)) showPalette(palette.push(label));
  const row = marked ? null : selected ?? under(labels.rows);
  const stretch = marked ?? under(reel.suggestions);
  if (row) labels.set(labels.rows.map((each) => (each === row ? (selected = { ...row, label }) : each)));
  else if (stretch) put(newRow(stretch, label));
}

function accept(suggestion = under(reel.suggestions)) {
  if (suggestion) put(newRow(suggestion, suggestion.label));
}

// Rows that are there already win over the model.
function acceptAll() {
  const rows = own(labels.rows);
  const free = own(reel.suggestions).filter((each) => !rows.some((row) => overlap(row, each)));
  if (free.length) labels.set([...labels.rows, ...free.map((each) => newRow(each, each.label))]);
}

function setEdge(edge) {
  if (selected && edge === "start" && time > span(selected)[1] - SHORTEST) selected = null; // the next row
  if (selected) put({ ...selected, [edge]: rounded(time) }, selected);
  else if (edge === "start") marked = { start: time, end: Math.max(time, marked?.end ?? 0) };
  else if (marked) marked = { start: Math.min(marked.start, time), end: Math.max(marked.start, time) };
}

function remove() {
  const row = selected ?? under(labels.rows);
  if (row) labels.set(labels.rows.filter((each) => each !== row));
  selected = null;
}

function undo() {
  labels.undo();
  selected = null;
  if (own(labels.rows).length) subjects.delete(person);
  $("subject").value = subject();
}

// Moving

function seek(to) {
  time = Math.max(Math.min(to, reel.duration), 0);
  timeline.reveal(time);
}

function nextSuggestion(step) {
  const starts = own(reel.suggestions).map((each) => each.start);
  seek((step > 0 ? starts.find((t) => t > time) : starts.findLast((t) => t < time)) ?? time);
  selected = marked = null;
}

function play() {
  playing = !playing;
  drawnAt = performance.now();
  if (playing && time >= reel.duration) seek(0);
  selected = null;
}

// Drawing

function changed() {
  if (!pending) requestAnimationFrame(draw);
  pending = true;
}

function draw() {
  pending = false;
  if (playing) {
    seek(time + (performance.now() - drawnAt) / 1000 * $("speed").value);
    drawnAt = performance.now();
    playing = time < reel.duration;
    changed();
  }
  const row = under(labels.rows), color = row ? colorOf(row.label) : "#fff";
  stage.draw(time, (track) => (personOf(track) === person ? color : null));
  const [rows, suggestions] = [own(labels.rows), own(reel.suggestions)];
  timeline.draw({ time, duration: reel.duration, rows, suggestions, selected, marked });
  $("clock").textContent = `${clock(time)} / ${clock(reel.duration)}`;
  $("play").textContent = playing ? "Pause" : "Play";
  Object.assign($("scrubber"), { max: reel.duration, value: time });
  $("accept").disabled = !under(reel.suggestions);
  $("delete").disabled = !selected && !row;
  $("undo").disabled = !labels.canUndo;
}

function showPalette() {
  $("palette").replaceChildren(...palette.map((label, index) => {
    const button = element("button", label, { onclick: () => give(label) });
    button.style.setProperty("--color", colorOf(label));
    if (index < 9) button.dataset.key = index + 1;
    return button;
  }));
}

async function follow() {
  reel = await request("status");
  setDuration(reel.duration);
  stage.loaded(reel.busy === "reading" ? reel.duration : Infinity);
  const busy = { reading: "Reading…", suggesting: "Making suggestions…" }[reel.busy];
  say("progress", reel.problem || busy || (reel.tracks.length ? "" : "Nobody is in this recording"), reel.problem);
  const stay = ([, first, last]) => last - first;
  if (reel.tracks.length) main = reel.tracks.reduce((a, b) => (stay(b) > stay(a) ? b : a))[0];
  const named = reel.busy === "reading" ? [] : labels.rows.map((row) => row.track); // seen or not
  const tracks = [...reel.tracks.map(([track]) => track), ...named];
  const people = [...new Set(tracks.map(personOf))].filter((track) => track !== null);
  $("person").replaceChildren(...people.map((track) => element("option", `track ${track}`, { value: track })));
  if (people.includes(person)) $("person").value = person;
  else if (people.length) choose(people[0]);
  for (const { label } of reel.suggestions) if (!palette.includes(label)) showPalette(palette.push(label));
  changed();
  if (reel.busy) setTimeout(follow, 400);
}

// Wiring

const stage = new Stage($("stage"), settings.chunk, changed);
const timeline = new Timeline($("timeline"), colorOf, {
  seek, accept, changed,
  pick(row) { [selected, marked] = [row, null]; },
  mark(start, end) { [selected, marked] = [null, { start, end }]; },
  resize(row, edge, to, done) {
    const resized = { ...row, [edge]: rounded(to) };
    marked = done ? null : { start: resized.start, end: resized.end };
    if (done) put(resized, row);
  },
});

const KEYS = {
  " ": play,
  arrowleft: (shift) => seek(shift ? time - 1 : stage.step(time, -1)),
  arrowright: (shift) => seek(shift ? time + 1 : stage.step(time, 1)),
  arrowup: () => nextPerson(-1),
  arrowdown: () => nextPerson(1),
  home: () => seek(0),
  end: () => seek(reel.duration),
  p: () => nextSuggestion(-1),
  n: () => nextSuggestion(1),
  a: (shift) => (shift ? acceptAll() : accept()),
  i: () => setEdge("start"),
  o: () => setEdge("end"),
  l: () => $("new-label").focus(),
  delete: remove,
  backspace: remove,
  z: undo,
  escape: () => { selected = marked = null; },
  "+": () => timeline.zoom(0.5, time),
  "=": () => timeline.zoom(0.5, time),
  "-": () => timeline.zoom(2, time),
};

onkeydown = (event) => {
  const key = event.key.toLowerCase(), { target } = event;
  if (target.matches("input:not([type=range]), select")) {
    if (key === "enter" && target === $("new-label")) {
      give(clean(target.value));
      target.value = "";
    }
    if (key === "enter" || key === "escape") target.blur();
    return;
  }
  if ((event.ctrlKey || event.metaKey || event.altKey) && key !== "z") return;
  if (/^[1-9]$/.test(key)) give(palette[key - 1]);
  else if (Object.hasOwn(KEYS, key)) KEYS[key](event.shiftKey);
  else return;
  event.preventDefault();
};
onbeforeunload = (event) => { if (labels.unsaved) event.preventDefault(); };
for (const type of ["keydown", "click", "input", "change", "pointerdown", "pointermove", "pointerup"]) {
  addEventListener(type, changed);
}
$("play").onclick = play;
$("accept").onclick = () => accept();
$("accept-all").onclick = acceptAll;
$("delete").onclick = remove;
$("undo").onclick = undo;
$("subject").onchange = nameSubject;
$("scrubber").oninput = ({ target }) => { seek(target.valueAsNumber); selected = null; };
$("person").onchange = ({ target }) => { choose(Number(target.value)); target.blur(); };
$("speed").onchange = ({ target }) => target.blur();
$("subjects").append(...sheet.subjects.map((name) => element("option", name)));
document.title = $("name").textContent = settings.name;
say("saving", `Saves to ${settings.file}`);
showPalette();
follow();
