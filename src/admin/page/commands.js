// Pause, resume and rewind.

import { setText, showText } from "./dom.js";

const SUCCESS_SHOWN_MS = 8000;

// It lives here alone, and leaves only in a request's Authorization header.
let token = "";

const lock = document.getElementById("lock");
lock.addEventListener("click", () => keepToken(""));

function keepToken(value) {
  token = value;
  lock.hidden = value === "";
}

// Gives what was typed, or "" from a dialog without a field; null if it is cancelled.
function ask(id) {
  const dialog = document.getElementById(id);
  const form = dialog.querySelector("form");
  return new Promise((resolve) => {
    let answer = null;
    form.onsubmit = (event) => {
      event.preventDefault();
      answer = form.querySelector("input")?.value.trim() ?? "";
      dialog.close();
    };
    form.querySelector(".cancel").onclick = () => dialog.close();
    dialog.onclose = () => {
      form.reset();
      resolve(answer);
    };
    dialog.showModal();
  });
}

function post(pipe, verb, parameters) {
  // A header is bytes; fetch() would throw at a mistyped letter beyond Latin-1.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token));
  return fetch(`api/pipes/${encodeURIComponent(pipe)}/${verb}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${bytes}`, "Content-Type": "application/json" },
    body: JSON.stringify(parameters),
  });
}

// Gives the service's reply, or null if no token is given.
async function postWithToken(pipe, verb, parameters) {
  for (let wasRefused = false; ; wasRefused = true) {
    if (token === "") {
      document.querySelector("#token-dialog .callout").hidden = !wasRefused;
      const typed = await ask("token-dialog");
      if (typed === null) return null;
      keepToken(typed);
    }
    const reply = await post(pipe, verb, parameters);
    if (reply.status !== 401) return reply;
    keepToken("");
  }
}

// Gives the text and the tone of the outcome.
async function outcomeOf(pipe, verb, parameters) {
  try {
    const reply = await postWithToken(pipe, verb, parameters);
    if (reply === null) return [""];
    const { result, error } = await reply.json();
    return reply.ok ? [`Done: ${result}.`, "good"] : [`Failed: ${error ?? `HTTP ${reply.status}`}`, "bad"];
  } catch {
    return ["The service gave no answer. The pipe’s state will show whether the command took effect.", "bad"];
  }
}

async function askForRewind(pipe) {
  setText(document.getElementById("rewind-title"), `Rewind ${pipe}`);
  const to = await ask("rewind-dialog");
  if (to === null) return null;
  setText(document.getElementById("confirm-title"), `Rewind ${pipe} to “${to}”?`);
  return (await ask("confirm-dialog")) === null ? null : { to };
}

export function offerCommands(card, pipe, refresh) {
  const actions = card.querySelector(".actions");
  const outcome = card.querySelector(".outcome");
  let timer;
  // The buttons are not disabled meanwhile, as they would lose the focus.
  const run = async (verb) => {
    if (actions.getAttribute("aria-busy") === "true") return;
    const parameters = verb === "rewind" ? await askForRewind(pipe) : {};
    if (parameters === null) return;
    clearTimeout(timer);
    showText(outcome, "");
    actions.setAttribute("aria-busy", "true");
    const [text, tone] = await outcomeOf(pipe, verb, parameters);
    actions.setAttribute("aria-busy", "false");
    showText(outcome, text, tone);
    if (tone === "good") timer = setTimeout(() => showText(outcome, ""), SUCCESS_SHOWN_MS);
    refresh();
  };
  const [toggle, rewind] = actions.children;
  toggle.addEventListener("click", () => run(toggle.value));
  rewind.addEventListener("click", () => run("rewind"));
  rewind.setAttribute("aria-label", `Rewind ${pipe}`);
}

export function showCommands(card, pipe, takesCommands) {
  card.querySelector(".actions").hidden = !takesCommands || pipe.state === "removed";
  const toggle = card.querySelector(".toggle");
  const label = pipe.state === "paused" || pipe.state === "stopped" ? "Resume" : "Pause";
  toggle.value = label.toLowerCase();
  setText(toggle, label);
  toggle.setAttribute("aria-label", `${label} ${pipe.name}`);
}
