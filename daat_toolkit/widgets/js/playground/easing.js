// Epochs arrive a few times a second. Between them, the boundaries and the balls glide.

const [SHORTEST_MS, LONGEST_MS] = [60, 250];
const still = matchMedia("(prefers-reduced-motion: reduce)");

/** Gives the runs as they should be drawn now: on their way to the latest frame. */
export function gliding(app) {
  let frame, points, from, shown, arrived = 0, duration;
  app.watch(() => {
    const now = performance.now();
    if (frame !== app.parts.frame) {
      from = points === app.parts.points && !still.matches ? shown : null;
      ({ frame, points } = app.parts);
      [duration, arrived] = [Math.min(LONGEST_MS, Math.max(SHORTEST_MS, now - arrived)), now];
    }
    // The first step is taken at once, so that a slow browser never shows the same drawing twice.
    const along = (now - arrived + 16) / duration;
    if (!from || along >= 1) {
      shown = frame.runs;
      return;
    }
    const mixed = (before, after) => after.map((value, n) => before[n] + along * (value - before[n]));
    shown = frame.runs.map((run, n) => ({
      ...run,
      margins: mixed(from[n].margins, run.margins),
      radii: mixed(from[n].radii, run.radii),
    }));
    app.refresh();
  });
  return () => shown;
}
