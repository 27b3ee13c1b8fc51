// The cards of sources and pipes.

import { count, lag, plural, rate } from "./amounts.js";
import { Chart, decimalCeiling, timeCeiling } from "./chart.js";
import { offerCommands, showCommands } from "./commands.js";
import { fromTemplate, make, setText, syncChildren } from "./dom.js";
import { pipeFacts, sourceFacts } from "./facts.js";
import { showHealth } from "./health.js";

const charts = new WeakMap();

function createCard(name, rateTitle) {
  const card = fromTemplate("card");
  setText(card.querySelector("h3"), name);
  card.setAttribute("aria-label", name);
  const perSecond = (value) => `${rate(value)}/s`;
  charts.set(card, {
    lag: new Chart(card.querySelector(".lag"), { title: "Lag", format: lag, ceiling: timeCeiling }),
    rate: new Chart(card.querySelector(".rate"), { title: rateTitle, format: perSecond, ceiling: decimalCeiling }),
  });
  return card;
}

// Whole minutes, and the same for all charts, so that they can be compared.
function spanOf({ history, status }) {
  const starts = [...Object.values(history.sources), ...Object.values(history.pipes)].map((samples) => samples[0][0]);
  const seconds = status.uptime_seconds - Math.min(status.uptime_seconds, ...starts);
  return 60 * Math.max(1, Math.ceil((seconds - 10) / 60));
}

function showCharts(card, part, series, overview) {
  const samples = Object.hasOwn(series, part.name) ? series[part.name] : [];
  const now = overview.status.uptime_seconds;
  const span = spanOf(overview);
  const lags = samples.map(([at, seconds]) => [at, seconds]);
  const rates = samples.map(([at, , perSecond]) => [at, perSecond]);
  charts.get(card).lag.update([...lags, [now, part.lag_seconds]], now, span);
  charts.get(card).rate.update(rates, now, span);
}

function showFacts(card, facts) {
  syncChildren(card.querySelector(".facts"), facts, {
    key: (fact) => fact.name,
    create({ name, share }) {
      const value = make("dd", "", make("span"));
      if (share !== undefined) value.appendChild(make("progress")).setAttribute("aria-label", `${name} in use`);
      return make("div", "", make("dt", "quiet", name), value);
    },
    update(row, { text, share, tone = "plain" }) {
      row.dataset.tone = tone;
      setText(row.querySelector("span"), text);
      if (share !== undefined) row.querySelector("progress").value = share;
    },
  });
}

function showSnapshot(label, snapshot) {
  label.hidden = !snapshot.is_active;
  const [words, bar] = label.children;
  const { table, table_rows: rows, later_tables: later } = snapshot;
  // The server's estimate may be too low.
  const estimate = Math.max(snapshot.estimated_table_rows, rows);
  bar.value = table && estimate > 0 ? rows / estimate : 0;
  let text = `Copying ${table}: ${count(rows)} of about ${plural(estimate, "row")}`;
  if (later > 0) text += `; then ${plural(later, "table")} with about ${plural(snapshot.estimated_later_rows, "row")}`;
  setText(words, table ? text : "A snapshot waits");
}

export function showSources(overview) {
  syncChildren(document.getElementById("sources"), overview.status.sources, {
    key: (source) => source.name,
    create: (source) => createCard(source.name, "Transactions"),
    update(card, source) {
      setText(card.querySelector(".route"), source.server);
      showHealth(card, "source", source);
      showCharts(card, source, overview.history.sources, overview);
      showFacts(card, sourceFacts(source));
    },
  });
}

// `refresh` is called after a command.
export function showPipes(overview, refresh) {
  syncChildren(document.getElementById("pipes"), overview.status.pipes, {
    key: (pipe) => pipe.name,
    create(pipe) {
      const card = createCard(pipe.name, "Changes");
      offerCommands(card, pipe.name, refresh);
      return card;
    },
    update(card, pipe) {
      setText(card.querySelector(".route"), `${pipe.source} → ${pipe.sink}`);
      showHealth(card, "pipe", pipe);
      showCharts(card, pipe, overview.history.pipes, overview);
      showFacts(card, pipeFacts(pipe, overview.status.sources.find((source) => source.name === pipe.source)));
      showSnapshot(card.querySelector(".snapshot"), pipe.snapshot);
      showCommands(card, pipe, overview.takes_commands);
    },
  });
}
