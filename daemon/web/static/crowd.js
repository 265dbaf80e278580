// Paints people, each with a short trail.

import { $, colour } from "./dom.js";
import { view } from "./viewport.js";

const TRAIL_POINTS = 6,
  BODY_M = 0.18;
let tracks = new Map();

export function notePeople(people) {
  const trail = (person) => [...(tracks.get(person.id)?.trail ?? []).slice(1 - TRAIL_POINTS), [person.x, person.y]];
  tracks = new Map(people.map((person) => [person.id, { hidden: person.hidden, trail: trail(person) }]));
  paintPeople();
}

export function paintPeople() {
  const pen = view.pen($("people")),
    radius = Math.min(Math.max(BODY_M * view.scale, 2.5), 14),
    ink = colour("accent");
  Object.assign(pen, { strokeStyle: ink, fillStyle: ink, lineCap: "round", lineJoin: "round" });
  for (const { hidden, trail } of tracks.values()) {
    const points = trail.map((point) => view.toScreen(point));
    Object.assign(pen, { globalAlpha: 0.25, lineWidth: 0.7 * radius });
    pen.beginPath();
    points.forEach((point) => pen.lineTo(...point));
    pen.stroke();
    Object.assign(pen, { globalAlpha: 1, lineWidth: 1.5 });
    pen.beginPath();
    pen.arc(...points.at(-1), radius - hidden, 0, 2 * Math.PI);
    hidden ? pen.stroke() : pen.fill();
  }
}
