// The live state and the two buttons. A state is shown only while it is known to be fresh.
import { $, element, request, say } from "./common.js";
import { listIncidents } from "./incidents.js";
import { FloorPlan } from "./plan.js";

const ASK_EVERY = 150; // milliseconds
const LIFETIME = 900; // milliseconds from a decision until it may no longer be shown
const NO_LINK = {
  state: "NO LINK", headline: "NO LINK", reason: "This page has lost its link to the cell.",
  advice: "Stay clear of the robot, since its state is unknown. The page keeps trying; check the network.",
  alerts: [], health: [], fixtures: [], people: [], note: "Nothing is drawn without a link.",
};
const ACTIONS = { reset: "Yes, reset", confirm_empty: "Yes, it is empty" };

const plan = new FloorPlan($("plan"));
let latest = NO_LINK, expiry, acting = false;

function show(state) {
  const live = ["STOP", "SLOW", "RUN"].includes(state.state);
  // An answer to a question is about the stop that was on the screen when it was asked.
  if ($("question").open && (!live || (state.latched && !latest.latched))) {
    $("question").close();
    say("outcome", "Nothing was sent, because the state changed. Look again.", "failed");
  }
  if (!acting && $("outcome").className === "" && state.latched && !latest.latched) say("outcome", "");
  latest = state;
  $("banner").className = live ? state.state : "";
  for (const id of ["headline", "reason", "advice", "note"]) say(id, state[id]);
  for (const id of Object.keys(ACTIONS)) $(id).disabled = !live || acting;
  if (state.name) {
    say("name", state.name);
    $("actions").hidden = $("verdict").hidden = !state.operator;
    $("watching").hidden = state.operator;
  }
  fill("alerts", state.alerts, (text) => element("li", text));
  fill("health", state.health, ({ name, level, text }) => {
    const item = element("li", name, { className: level });
    item.append(element("span", text));
    return item;
  });
  const blind = state.fixtures.some((mark) => mark.layer === "blind_spots");
  say("blind", blind ? "No camera sees the grey floor; it is mapped only near the robot." : "Blind spots are not shown.");
  plan.draw([...state.fixtures, ...state.people]);
}

function fill(id, items, itemOf) {
  const content = JSON.stringify(items);
  if ($(id).content !== content) $(id).replaceChildren(...items.map(itemOf));
  $(id).content = content;
}

// A state's time runs from when it was asked for, so one that the network held up is never shown.
async function follow() {
  const asked = performance.now();
  try {
    const state = await request("state", null, 2);
    const left = LIFETIME - 1000 * state.age - (performance.now() - asked);
    if (left > 0 && !document.hidden) {
      clearTimeout(expiry);
      expiry = setTimeout(show, left, NO_LINK);
      show(state);
    }
  } catch (error) {
    show(error.status ? { ...NO_LINK, reason: `The cell refuses this page: ${error.message}.` } : NO_LINK);
  }
  setTimeout(follow, ASK_EVERY);
}

function ask(action) {
  say("question-text", latest.questions[action]);
  say("yes", ACTIONS[action]);
  $("yes").onclick = () => act(action);
  $("question").showModal();
}

// It is sent once. Whether to try again is for the operator to decide, on what they see then.
async function act(action) {
  $("question").close();
  acting = true;
  say("outcome", "Sent; waiting for the answer…");
  try {
    const { accepted, message } = await request(action, { seen: latest.seen }, 5);
    if (accepted) say("outcome", `Done: ${message}.`);
    else say("outcome", `Not done: ${message.replace(/^refused, /, "")}.`, "failed");
  } catch (error) {
    const cause = error.status ? error.message : "the link dropped before the answer came";
    say("outcome", `It may or may not have been done: ${cause}. Stay clear, and go by the state above.`, "failed");
  }
  acting = false;
}

for (const action of Object.keys(ACTIONS)) $(action).onclick = () => ask(action);
// A sleeping tablet runs no timers, and would wake up showing what it last knew.
document.onvisibilitychange = onpagehide = () => show(NO_LINK);
show(NO_LINK);
follow();
listIncidents();
setInterval(listIncidents, 3000);
