// What a card says beside its charts. A fact has a name and a text, and may have a tone and a share of some limit.

import { bytes, count, duration, plural } from "./amounts.js";

function position({ position: { file, offset, gtids } }) {
  return { name: "Position", text: file ? `${file}:${offset}` : gtids || "none yet" };
}

// `matters` unless the relay log has all that the server could purge.
function purge(part, source, matters) {
  const name = "Binlog purge";
  const expiry = source?.binlog_expiry_seconds ?? null;
  if (expiry === null) return { name, text: "unknown: the server has not told its expiry" };
  if (expiry === 0) return { name, text: "never by age" };
  const left = part.purge_seconds;
  if (left === null) return { name, text: "unknown: the position has no time" };
  const tone = matters && left < expiry / 2 ? (left < expiry / 4 ? "bad" : "warn") : undefined;
  if (left >= 1) return { name, tone, text: `in ${duration(left)} or later` };
  return { name, tone, text: matters ? "may have happened" : "may have happened; the relay log has the rest" };
}

// Those that are not zero.
function counts(numbers) {
  return Object.entries(numbers).flatMap(([name, number]) => (number > 0 ? [{ name, text: count(number) }] : []));
}

export function sourceFacts(source) {
  const share = source.relay_bytes / source.relay_max_bytes;
  const relay = `${bytes(source.relay_bytes)} of ${bytes(source.relay_max_bytes)}`;
  const facts = [
    position(source),
    { name: "Relay log", text: relay, share, tone: share >= 0.8 ? "warn" : undefined },
    purge(source, source, true),
  ];
  if ("leader" in source) facts.push({ name: "Leader", text: source.leader ?? "none" });
  return [...facts, ...counts({ Errors: source.errors })];
}

export function pipeFacts(pipe, source) {
  const isInRelay = pipe.lag_bytes !== null && !pipe.is_catching_up;
  const elsewhere = pipe.is_catching_up ? "catching up from the server" : "unknown";
  const backlog = pipe.lag_bytes > 0 ? `${bytes(pipe.lag_bytes)} in the relay log` : "none";
  const facts = [
    position(pipe),
    { name: "Backlog", text: isInRelay ? backlog : elsewhere },
    purge(pipe, source, !isInRelay && pipe.state !== "standby"),
  ];
  const { is_active: isCopying, rows, complete_tables: tables } = pipe.snapshot;
  if (!isCopying && tables > 0) {
    facts.push({ name: "Copied", text: `${plural(rows, "row")} of ${plural(tables, "table")}` });
  }
  if (pipe.client) facts.push({ name: "Canal client", text: `${pipe.client.id} ${pipe.client.filter}` });
  return [...facts, ...counts({ Errors: pipe.errors, "Dead letters": pipe.dead_letters, Skips: pipe.skips })];
}
