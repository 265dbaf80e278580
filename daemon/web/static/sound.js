// The alarm's sound, and a softer one for a lost connection. A browser allows neither before the first tap or key.

import { $ } from "./dom.js";

const TUNES = {
  fall: { everyMs: 1500, notes: [880, 660, 880, 660], volume: 0.4 },
  lost: { everyMs: 10000, notes: [330, 250], volume: 0.2 },
};
const NOTE_S = 0.18;
const audio = new AudioContext();
let muted = false,
  playedAt = 0;

const isOn = () => audio.state === "running" && !muted;

function label() {
  $("sound").textContent = isOn() ? "Sound is on" : "Turn sound on";
  $("sound").classList.toggle("warning", !isOn());
}

export function play(name) {
  const { everyMs, notes, volume } = TUNES[name];
  if (!isOn() || Date.now() - playedAt < everyMs) return;
  playedAt = Date.now();
  notes.forEach((frequency, index) => {
    const tone = new OscillatorNode(audio, { frequency, type: "triangle" }),
      start = audio.currentTime + index * NOTE_S;
    tone.connect(new GainNode(audio, { gain: volume })).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.9 * NOTE_S);
  });
}

$("sound").onclick = () => {
  muted = isOn();
  audio.resume().then(label);
};
for (const gesture of ["click", "keyup"])
  addEventListener(gesture, (event) => event.target !== $("sound") && audio.resume());
audio.onstatechange = label;
label();
