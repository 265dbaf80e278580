// The figures of the moment, and the health of the box, in words.

import { $, html, people, show, span } from "./dom.js";

const UNKNOWN = "unknown";
const percent = (share) => `${Math.round(100 * share)}%`;

function item(name, figure, ...notes) {
  const note = notes.filter(Boolean).join(" · ");
  return html(
    "div",
    { class: "item" },
    html("span", {}, name),
    html("b", {}, figure),
    note && html("p", { class: "hint" }, note),
  );
}

function section(title, table, row) {
  const rows = Object.entries(table ?? {}).map(([name, it]) => row(name, it));
  return rows.length > 0 && [html("h2", {}, title), rows];
}

const findings = (list) =>
  list.map((words) => html("p", { class: "warning" }, `⚠ ${words[0].toUpperCase()}${words.slice(1)}`));

function zone(name, it) {
  const waits = it.count != null &&
    "wait" in it && [
      it.over_limit && "⚠ Over its limit",
      it.predicted_wait != null ? `Joining now: ${span(it.predicted_wait)}` : "The wait is known once a few have left",
      it.wait != null && `last waited ${span(it.wait)}`,
      it.throughput != null && `${it.throughput} served a minute`,
    ];
  return item(name, it.count == null ? UNKNOWN : people(it.count), ...(waits || []));
}

const source = (name, it) =>
  html(
    "div",
    { class: "item minor" },
    html("span", {}, name),
    html("span", {}, it.problem ? `✕ ${it.problem}` : it.count == null ? `✓ ${it.state}` : `sees ${it.count}`),
  );

// `now` is null unless it is live.
export function showNow(now) {
  if (!now) return show($("now"), html("p", { class: "hint" }, "Nothing is known of the site right now."));
  const sources = [...Object.values(now.cameras), ...Object.values(now.boxes)],
    blind = sources.filter((it) => it.state !== "seeing").length;
  const total = item("People in view", !now.people ? UNKNOWN : `${blind ? "≥ " : ""}${now.people.length}`);
  total.classList.add("total");
  show(
    $("now"),
    total,
    findings(now.findings.filter((it) => !it.includes("fall alarm"))),
    section("Zones", now.zones, zone),
    section("Lines, in all", now.lines, (name, it) =>
      item(name, `${it.in} in · ${it.out} out`, !it.counting && "⚠ Not watched now"),
    ),
    section("Cameras", now.cameras, source),
    section("Boxes", now.boxes, source),
    !Object.keys({ ...now.lines, ...now.zones }).length &&
      html("p", { class: "hint" }, "Draw a line or a zone under Set-up."),
  );
}

function camera(name, it) {
  const figures =
    it.state === "seeing" && it.rate
      ? [`${it.rate} frames/s`, `${percent(it.skipped)} skipped`, `${it.latency_ms} ms`, `${percent(it.valid)} valid`]
      : [];
  return item(
    name,
    it.problem ? `✕ ${it.problem}` : `✓ ${it.state}`,
    it.trouble,
    ...figures.map((figure) => figure.replace(" ", "\u00a0")),
    it.reconnects && `${it.reconnects} reconnects`,
  );
}

function box(name, it) {
  const notes = [
    it.state === "seeing" ? it.summary : it.problem,
    it.dropped && `${it.dropped} bad messages dropped`,
    it.late && `${it.late} late or repeated`,
  ];
  return item(
    name,
    it.state === "seeing" && it.verdict === "OK" ? "✓ well" : `✕ ${it.state === "seeing" ? "needs a look" : it.state}`,
    ...notes,
  );
}

export function showHealth(health) {
  $("test-alarm").disabled = !health;
  if (!health) return show($("report"), html("p", { class: "hint" }, "Nothing is known of the box right now."));
  const { cpu, memory_mb, disk_free_mb, temperature_c, broker, outbox, clock_synchronised: synchronised } = health.box;
  const facts = {
    Load: `${cpu.toFixed(2)} cores`,
    Memory: `${memory_mb} MB`,
    "Disk free": `${(disk_free_mb / 1000).toFixed(1)} GB`,
    Temperature: temperature_c != null && `${Math.round(temperature_c)} °C`,
    Clock: synchronised != null && (synchronised ? "synchronised" : "not synchronised"),
    Broker: broker ?? "none set",
    "Events in the outbox": String(outbox),
  };
  show(
    $("report"),
    health.findings.length ? findings(health.findings) : html("p", { class: "good" }, "✓ All is well"),
    section("Cameras", health.cameras, camera),
    section("Boxes", health.boxes, box),
    section("This box", facts, (name, value) => value && item(name, value)),
    html(
      "p",
      { class: "hint" },
      Object.entries(health.versions)
        .map((pair) => pair.join(" "))
        .join(" · "),
    ),
  );
}
