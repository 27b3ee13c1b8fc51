// The state, the last error and the notes of a source, a pipe or the cluster.

import { duration } from "./amounts.js";
import { make, setText, showText, syncChildren } from "./dom.js";

const TONES = { running: "good", retrying: "warn", stopped: "bad" };

// A message holds the remedy for its cause; these say whether more is needed.
const OUTLOOKS = {
  retrying: "It tries again by itself, and goes on once the cause is gone.",
  paused: "It goes on by itself once there is room.",
  stopped: "It delivers nothing until it is given a command.",
};

// A pipe is paused on purpose, and a source for lack of room.
export function toneOf(kind, part) {
  return kind === "source" && part.state === "paused" ? "warn" : (TONES[part.state] ?? "plain");
}

function errorCallout(kind, part) {
  const tone = toneOf(kind, part);
  if (tone === "warn" || tone === "bad") {
    const outlook = part.state === "stopped" && kind !== "pipe" ? "" : OUTLOOKS[part.state];
    const since = part.state_seconds >= 1 ? ` for ${duration(part.state_seconds)}` : "";
    return { tone, title: `${part.state}${since}`, text: part.last_error, outlook };
  }
  if (part.problem !== "") return { tone: "plain", title: "Last error", text: part.last_error };
  return { tone: "plain", title: `Last error, ${duration(part.last_error_seconds)} ago`, text: part.last_error };
}

export function showHealth(card, kind, part) {
  showText(card.querySelector(".state"), part.state, toneOf(kind, part));
  const notes = (part.notes ?? []).map((text) => ({ tone: "plain", title: "Note", text }));
  syncChildren(card.querySelector(".trouble"), part.last_error ? [errorCallout(kind, part), ...notes] : notes, {
    create: () => make("div", "callout", make("strong"), make("p", "message"), make("p", "outlook")),
    update(callout, { tone, title, text, outlook = "" }) {
      callout.dataset.tone = tone;
      setText(callout.children[0], title);
      setText(callout.children[1], text);
      showText(callout.children[2], outlook);
    },
  });
}
