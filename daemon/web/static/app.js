// Keeps what the box has told, and has each part of the page show it.

import { showAlarms } from "./alarms.js";
import { notePeople, paintPeople } from "./crowd.js";
import { $, html, own, show, span } from "./dom.js";
import { draft, shapesOf } from "./draft.js";
import { listen } from "./gestures.js";
import { paintGround, runs } from "./ground.js";
import { follow, remember, request } from "./link.js";
import { drawOverlay } from "./overlay.js";
import { showHealth, showNow } from "./panels.js";
import { showToday } from "./plots.js";
import { reload, showCalibration, showSetup } from "./setup.js";
import { play } from "./sound.js";
import { view } from "./viewport.js";

const VERDICTS = { OK: ["✓ Live", "good"], WARNING: ["⚠ Live", "warning"], CRITICAL: ["✕ Not watching", "critical"] };
const EVERY_MS = { plan: 5000, today: 3000, heat: 10000, health: 1000 };
const told = { now: null, plan: null, heat: null },
  askedAt = {};
let panel = "now",
  trouble = "",
  heardAt = Date.now(),
  liveAt = null,
  painted = [];

const live = () => (!trouble && told.now?.live ? told.now : null);
const editing = () => panel === "setup" && draft.revision !== null;
const placed = (name) => own(told.plan?.cameras, name) ?? own(told.plan?.boxes, name);
const names = (group) => Object.keys(told.now?.[group] ?? {});

function poseOf(name) {
  if (placed(name)?.moves) return undefined;
  const { depth_bias, ...saved } = own(draft.saved, name) ?? {};
  return draft.poses.get(name) ?? (saved.position ? saved : placed(name)?.pose);
}

function sources() {
  return ["cameras", "boxes"].flatMap((group) =>
    Object.entries(told.plan?.[group] ?? {}).map(([name, it]) => ({
      ...it,
      name,
      isBox: group === "boxes",
      chosen: editing() && draft.chosen === name,
      seeing: own(live()?.[group], name)?.state === "seeing",
      shown: (editing() && draft.poses.get(name)) || own(live()?.robots, name) || it.pose,
    })),
  );
}

function drawPlan(always = false) {
  const all = sources(),
    heat = $("heat").checked && told.heat,
    layer = $("coverage").value;
  const inputs = [told.plan, heat, layer, editing(), JSON.stringify(all.map((it) => [it.seeing, it.chosen, it.shown]))];
  if (always || inputs.some((it, index) => it !== painted[index]))
    paintGround({ sources: all, layer, heat, inspected: told.plan?.inspected, overlaps: editing() });
  painted = inputs;
  const { chosen, sketching } = editing() ? draft : {};
  drawOverlay({
    shapes: editing() ? draft.shapes : shapesOf(told.plan),
    chosen,
    sketching,
    sources: all,
    now: live(),
    alarms: told.now?.alarms ?? [],
  });
}

function takePlan(plan) {
  const parts = Object.values({ ...plan.cameras, ...plan.boxes }),
    before = view.content.length && told.plan;
  const covered = parts
    .flatMap((it) => (it.footprint ? runs(it.footprint, "standing") : []))
    .flatMap(([x, y, length]) => [
      [x, y],
      [x + length, y],
    ]);
  view.content = [
    ...parts.map((it) => it.centre ?? it.pose.position),
    ...covered,
    ...shapesOf(plan).flatMap((it) => it.points),
    ...(plan.inspected?.cells ?? []),
  ];
  if (!before && parts.length && parts.every((it) => it.moves)) $("coverage").value = "lying"; // what a robot is for
  told.plan = plan;
  $("legend-inspected").hidden = !plan.inspected;
  const grown =
    !before ||
    parts.some((it) => it.moves) ||
    parts.length !== Object.keys({ ...before.cameras, ...before.boxes }).length;
  view.fitted && grown ? view.fit() : drawPlan();
}

function refresh() {
  const wanted = {
    plan: takePlan,
    today: ({ intervals }) => showToday(intervals, told.now),
    heat: $("heat").checked && ((heat) => (told.heat = heat)),
    health: panel === "health" && showHealth,
  };
  for (const [what, take] of Object.entries(wanted)) {
    if (
      !take ||
      Date.now() - (askedAt[what] ?? 0) < EVERY_MS[what] ||
      (document.hidden && (what !== "plan" || told.plan))
    )
      continue;
    askedAt[what] = Date.now();
    request(what).then(take, () => (askedAt[what] = Date.now() - EVERY_MS[what] + 1000));
  }
}

function render() {
  const now = live(),
    silentS = trouble ? Math.max((Date.now() - heardAt) / 1000, 1) : 0;
  const unanswered = showAlarms(told.now?.alarms ?? [], told.plan, silentS);
  const [words, tone] = now ? VERDICTS[now.verdict] : ["✕ Not live", "critical"],
    site = told.now?.site ?? "depthwatch";
  const why =
    trouble || (now ? "No camera sees." : liveAt ? "The analysis is not running." : "The analysis is starting.");
  const watching = now && now.verdict !== "CRITICAL";
  const since =
    !now && liveAt && html("span", { "aria-live": "off" }, `Last live ${span((Date.now() - liveAt) / 1000)} ago.`);
  $("lost").hidden = watching || !$("login").hidden;
  show(
    $("lost"),
    html("strong", {}, trouble ? "✕ Connection lost" : "✕ Not watching"),
    html("span", {}, `${why} A fall would not show here.`),
    since,
  );
  show($("site"), site);
  show($("verdict"), words);
  $("verdict").className = `pill ${tone}`;
  document.title = `${unanswered ? "⚠ FALL · " : now ? "" : "Not live · "}${site}`;
  document.body.classList.toggle("stale", !now);
  document.body.classList.toggle("alarmed", unanswered);
  if (unanswered || (liveAt && !watching)) play(unanswered ? "fall" : "lost");
  if (trouble) showHealth(null);
  notePeople(now?.people ?? []);
  showNow(now);
  showCalibration(now?.calibration);
  drawPlan();
}

function onNow(now) {
  if (now.edition !== told.now?.edition) Object.assign(askedAt, { plan: 0, today: 0 });
  const unmapped = ["cameras", "boxes"].some((group) =>
    Object.entries(now[group]).some(([name, it]) => it.state === "seeing" && !placed(name)),
  );
  if (unmapped && Date.now() - askedAt.plan > 1000) askedAt.plan = 0;
  [told.now, trouble, heardAt] = [now, "", Date.now()];
  if (now.live) liveAt = heardAt;
  signIn(false);
  refresh();
  render();
}

function signIn(needed, wrong) {
  $("login").hidden = !needed;
  document.querySelector("main").hidden = needed;
  if (wrong) show($("login-hint"), "⚠ The box does not take that token.");
}

draft.onChange = (rebuild) => {
  $("plan").classList.toggle("editing", editing());
  showSetup({ cameras: names("cameras"), boxes: names("boxes"), poseOf, hasPreview: told.plan?.preview }, rebuild);
  drawPlan();
};
view.onChange = () => {
  drawPlan(true);
  paintPeople();
};
for (const tab of document.querySelectorAll("[data-panel]")) {
  tab.onclick = () => {
    panel = tab.dataset.panel;
    for (const other of document.querySelectorAll("[data-panel]")) {
      other.setAttribute("aria-pressed", other === tab);
      $(other.dataset.panel).hidden = other !== tab;
    }
    draft.sketching = null;
    draft.onChange();
    if (panel === "setup" && !draft.dirty) reload();
  };
}
$("coverage").onchange = $("heat").onchange = () => {
  $("legend-heat").hidden = !$("heat").checked;
  drawPlan();
};
$("test-alarm").onclick = () =>
  confirm("Send a test alarm to every output?") &&
  request("alarms/test", "POST").catch((error) => alert(`Not done: ${error.message}`));
$("login").onsubmit = (event) => {
  event.preventDefault();
  remember(
    $("token")
      .value.trim()
      .replace(/[^!-~]/g, "?"),
  );
};
matchMedia("(prefers-color-scheme: dark)").onchange = view.onChange;
listen(poseOf);
follow(
  onNow,
  (why) => {
    trouble = why;
    render();
  },
  (wrong) => {
    signIn(true, wrong);
    render();
  },
);
