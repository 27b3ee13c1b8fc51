// Asks the service for its overview again and again, and has it shown.

import { duration, plural } from "./amounts.js";
import { showPipes, showSources } from "./cards.js";
import { setText, showText } from "./dom.js";
import { toneOf } from "./health.js";
import { showBusiestTables, showCluster } from "./tables.js";

const POLL_MS = 2000;
const PATIENCE_MS = 8000;

const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);

let timer;
let newestRequest = 0;
let answeredAt = null;

function summaryOf({ sources, pipes, cluster }) {
  const tones = [...sources.map((part) => toneOf("source", part)), ...pipes.map((part) => toneOf("pipe", part))];
  if (cluster) tones.push(toneOf("cluster", cluster), ...cluster.nodes.map((node) => node.is_silent && "warn"));
  const problems = tones.filter((tone) => tone === "warn" || tone === "bad").length;
  if (problems > 0) return [plural(problems, "problem"), tones.includes("bad") ? "bad" : "warn"];
  if ([...sources, ...pipes].some((part) => part.state === "starting")) return ["Starting", "plain"];
  const paused = pipes.filter((pipe) => pipe.state === "paused").length;
  return paused > 0 ? [`${plural(paused, "pipe")} paused`, "plain"] : ["Healthy", "good"];
}

function showSummary(text, tone) {
  showText(byId("summary"), text, tone);
  document.title = `${text} · rowtap`;
}

function show(overview) {
  const { status } = overview;
  answeredAt = new Date();
  main.hidden = false;
  main.classList.remove("stale");
  showText(byId("unreachable"), "");
  showText(byId("reload"), status.reload_error && `The last reload was refused: ${status.reload_error}`);
  showSummary(...summaryOf(status));
  const node = status.cluster ? `node ${status.cluster.node} · ` : "";
  setText(byId("about"), `${node}version ${status.version} · up ${duration(status.uptime_seconds)}`);
  byId("read-only").hidden = overview.takes_commands;
  showSources(overview);
  showPipes(overview, refresh);
  showCluster(overview);
  showBusiestTables(overview);
}

function showUnreachable() {
  main.classList.add("stale");
  showSummary("Unreachable", "bad");
  const age = answeredAt ? ` What you see is from ${answeredAt.toLocaleString()}.` : "";
  showText(byId("unreachable"), `The service can’t be reached. This page keeps trying.${age}`);
}

async function fetchOverview() {
  try {
    const reply = await fetch("api/overview", { signal: AbortSignal.timeout(PATIENCE_MS) });
    return reply.ok ? await reply.json() : null;
  } catch {
    return null;
  }
}

async function refresh() {
  clearTimeout(timer);
  const request = ++newestRequest;
  const overview = await fetchOverview();
  if (request !== newestRequest) return;
  // A tab that nobody sees costs the service nothing.
  timer = setTimeout(() => document.hidden || refresh(), POLL_MS);
  if (overview?.status) show(overview);
  else showUnreachable();
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
