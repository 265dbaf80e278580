// The set-up panel: choosing, saving and calibrating.

import { $, html, show } from "./dom.js";
import { draft } from "./draft.js";
import { poseForm, shapeForm } from "./forms.js";
import { endSketch, startSketch } from "./gestures.js";
import { request } from "./link.js";

const KEYS = "With keys: arrows move, Shift is faster, and Space sets a point.";
const PROMPTS = {
  lines: `Tap one end of the line, then the other. ${KEYS}`,
  zones: `Tap each corner in turn, then Finish. ${KEYS}`,
};
let choices = [],
  outcome = null;

export function tell(words, tone) {
  outcome = words && { words, tone, edit: JSON.stringify(draft.edit()) };
  draft.onChange();
}

function rebuildForm(parts) {
  const controls = () => [...$("form").querySelectorAll("button, input, select, summary")];
  const focused = controls().indexOf(document.activeElement),
    open = $("form").querySelector("details")?.open;
  $("form").replaceChildren(html("div", {}, parts));
  if (open) $("form").querySelector("details")?.setAttribute("open", "");
  controls()[focused]?.focus();
}

export function showSetup({ cameras, boxes, poseOf, hasPreview }, rebuild) {
  const { chosen, sketching, dirty } = draft;
  choices = [null, ...draft.shapes, ...cameras, ...boxes];
  const kind = (it) => (it.group ? (it.group === "lines" ? "Line" : "Zone") : boxes.includes(it) ? "Box" : "Camera");
  show(
    $("choice"),
    choices.map((it) => html("option", {}, it === null ? "Choose, or tap the plan…" : `${kind(it)}: ${it.name ?? it}`)),
  );
  if ($("choice").selectedIndex !== choices.indexOf(chosen)) $("choice").selectedIndex = choices.indexOf(chosen);
  if (rebuild) {
    const isSource = typeof chosen === "string";
    rebuildForm(
      isSource ? poseForm(chosen, poseOf, { isBox: boxes.includes(chosen), hasPreview }) : chosen && shapeForm(chosen),
    );
  }
  $("plan").classList.toggle("sketching", Boolean(sketching));
  $("prompt").hidden = !sketching;
  $("finish").hidden = sketching?.group !== "zones";
  $("finish").disabled = sketching?.points.length < 3;
  show($("prompt-text"), PROMPTS[sketching?.group]);
  $("add-line").disabled = $("add-zone").disabled = draft.revision === null;
  $("save").disabled = $("discard").disabled = !dirty;
  $("calibration").hidden = !cameras.length;
  if (outcome && outcome.edit !== JSON.stringify(draft.edit())) outcome = null;
  $("saved").className = outcome?.tone ?? "hint";
  show($("saved"), outcome?.words ?? (dirty && "There are changes that are not saved."));
}

export function showCalibration({ state, seconds_left: left, problem, results } = {}) {
  $("calibrate").disabled = state === "walking" || state === "working";
  const found = Object.entries(results ?? {}).filter(([, it]) => it.pose);
  const use = () => {
    found.forEach(([name, it]) => draft.poses.set(name, it.pose));
    draft.onChange(true);
  };
  const words = {
    walking: `Walk about now. ${left} s left.`,
    working: "Working out the poses…",
    failed: `⚠ It failed: ${problem}.`,
  }[state];
  show(
    $("calibrated"),
    words && html("p", {}, words),
    Object.entries(results ?? {}).map(([name, it]) =>
      html(
        "div",
        { class: "item" },
        html("span", {}, name),
        html("b", {}, it.pose ? "✓" : "✕"),
        [...it.facts, it.problem].filter(Boolean).map((fact) => html("p", { class: "hint" }, fact)),
      ),
    ),
    found.length > 0 && html("button", { onclick: use }, "Try these poses on the plan"),
  );
}

export const reload = () =>
  draft.load().catch((error) => tell(`⚠ The site file cannot be edited: ${error.message}`, "warning"));

$("choice").onchange = () => draft.choose(choices[$("choice").selectedIndex]);
$("add-line").onclick = () => startSketch("lines");
$("add-zone").onclick = () => startSketch("zones");
$("finish").onclick = () => endSketch(true);
$("cancel").onclick = () => endSketch(false);
$("discard").onclick = reload;
$("save").onclick = () =>
  draft.save().then(
    () => tell("✓ Saved and applied.", "good"),
    (error) => tell(`⚠ ${error.message}${error.status === 409 ? ". Discard loads their version." : ""}`, "warning"),
  );
$("calibrate").onclick = () =>
  request("calibration", "POST", { seconds: Number($("walk").value) }).catch((error) =>
    tell(`⚠ ${error.message}`, "warning"),
  );
addEventListener("beforeunload", (event) => draft.dirty && event.preventDefault());
