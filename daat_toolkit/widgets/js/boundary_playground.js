// The playground's view: its controls, a panel for each run, and in the full view their curves.
import { brush } from "./playground/brush.js";
import { curves } from "./playground/curves.js";
import { panels } from "./playground/panels.js";
import { button, choice, menu, numberField, player, slider } from "./shell/controls.js";
import { advanced, note, row, share } from "./shell/layout.js";

/** The session, for controls that need new runs: whatever they set also goes back to epoch 0. */
function restarting(app) {
  const set = (changes) => app.set({ ...changes, epoch: 0 });
  const bound = (value) => typeof value === "function" ? value.bind(app) : value;
  return new Proxy(app, { get: (_, name) => name === "set" ? set : bound(app[name]) });
}

export function view(app) {
  const anew = restarting(app), pen = brush(app, anew);
  const disabled = () => !app.parts.frame.runs.length;
  const play = player(app, "epoch", { interval: 60, disabled });
  function goTo(epoch) {
    play.pause();
    app.set({ epoch: Math.min(epoch, app.fields.epoch.high) });
  }
  const editing = "A click or a drag in a panel now changes the points, and starts training afresh. Then press Play.";
  app.watch(() => {
    const { sentence, epoch, runs } = app.parts.frame;
    const invites = epoch > 0 && !disabled() && !runs.some((run) => run.collapsed);
    if (pen.edits() && !disabled()) app.say(editing);
    else app.say(invites ? `${sentence} Click a point to see its attack.` : sentence);
  });
  app.when(() => [disabled()], () => disabled() && play.pause());
  const draws = () => app.live && (app.state.shape === "own" || pen.edits());
  const unusual = () => app.state.norm !== "l2" || app.state.noise > 0;
  return [
    row(
      play,
      advanced(app, button(app, "Step", () => goTo(app.state.epoch + 1), { disabled })),
      advanced(app, button(app, "Reset", () => goTo(0))),
      slider(app, "epoch", { disabled }),
      slider(anew, "eps"),
      menu(anew, "shape"),
    ),
    advanced(
      app,
      row(choice(anew, "norm"), slider(anew, "rho"), slider(anew, "noise"), numberField(anew, "seed")),
      unusual,
    ),
    advanced(app, app.live ? pen.controls : note("A replay: drawing and the grey controls need a notebook."), draws),
    share(2.4, panels(app, pen)),
    advanced(app, curves(app)),
  ];
}

export const replay = ({ epoch }, { frames, history }) => ({ frame: frames[epoch] ?? frames[0], history });
