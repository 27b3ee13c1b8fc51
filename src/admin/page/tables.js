// The tables of cluster nodes and of the busiest tables.

import { count, rate } from "./amounts.js";
import { make, setText, showText, syncChildren } from "./dom.js";
import { showHealth } from "./health.js";

export function showCluster({ status: { cluster } }) {
  const section = document.getElementById("cluster");
  section.hidden = !cluster;
  if (!cluster) return;
  showHealth(section, "cluster", cluster);
  // No node is known while ZooKeeper is out of reach.
  section.querySelector("table").hidden = cluster.nodes.length === 0;
  syncChildren(section.querySelector("tbody"), cluster.nodes, {
    create: () => make("tr", "", make("td"), make("td", "", make("span", "badge")), make("td")),
    update({ cells: [name, state, leads] }, node) {
      const role = node.leads.length > 0 ? ["leader", "good"] : ["standby", "plain"];
      setText(name, node.is_self ? `${node.name} (this node)` : node.name);
      showText(state.firstChild, ...(node.is_silent ? ["silent", "bad"] : role));
      setText(leads, node.leads.join(", ") || "–");
    },
  });
}

export function showBusiestTables({ tables, status }) {
  const section = document.getElementById("tables");
  section.querySelector("p").hidden = tables.length > 0;
  section.querySelector("table").hidden = tables.length === 0;
  syncChildren(section.querySelector("tbody"), tables, {
    create() {
      const bar = make("progress");
      bar.setAttribute("aria-label", "Compared with the busiest");
      return make("tr", "", make("td"), make("td", "share", bar), make("td", "number"), make("td", "number"));
    },
    update({ cells: [name, share, perSecond, changes] }, load) {
      setText(name, `${status.sources.length > 1 ? `${load.source}: ` : ""}${load.database}.${load.table}`);
      share.firstChild.value = load.per_second > 0 ? load.per_second / tables[0].per_second : 0;
      setText(perSecond, rate(load.per_second));
      setText(changes, count(load.changes));
    },
  });
}
