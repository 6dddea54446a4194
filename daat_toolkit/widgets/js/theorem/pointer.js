// How the mouse, a finger and the keyboard change the settings from within a chart.

import { drag } from "../shell/drawing.js";
import { nudged, settled } from "./handles.js";

/**
 * `grip(place, target)` says what a press takes hold of: a function from the pointer's place to settings, or nothing.
 * A finger can hold only a handle, so that a swipe anywhere else scrolls. With `atOnce`, the press is itself a move.
 */
export function steer(app, chart, motion, grip, { atOnce = false } = {}) {
  let settings;
  const move = ({ x, y }) => motion.drag(settings([x, y]));
  function start(place, { target, pointerType }) {
    if (pointerType === "touch" && !target.closest(".theorem-handle")) return false;
    settings = grip([place.x, place.y], target);
    if (settings && atOnce) move(place);
    return Boolean(settings);
  }
  drag(chart, { start, move });
  chart.svg.addEventListener("keydown", (event) => {
    const changes = nudged(app.state, event.target.dataset.key, event);
    if (!changes) return;
    event.preventDefault();
    motion.set(settled(app.fields, changes));
  });
}
