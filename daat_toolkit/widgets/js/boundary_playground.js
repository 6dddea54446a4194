// The playground's view: two rows of controls, a panel for each run, and their curves.
import { brush } from "./playground/brush.js";
import { curves } from "./playground/curves.js";
import { panels } from "./playground/panels.js";
import { button, choice, menu, numberField, player, slider } from "./shell/controls.js";
import { note, row, share } from "./shell/layout.js";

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
  app.watch(() => app.say(app.parts.frame.sentence));
  app.when(() => [disabled()], () => disabled() && play.pause());
  return [
    row(
      play,
      button(app, "Step", () => goTo(app.state.epoch + 1), { disabled }),
      button(app, "Reset", () => goTo(0)),
      slider(app, "epoch", { disabled }),
      slider(anew, "eps"),
      choice(anew, "norm", { label: "" }),
      slider(anew, "rho"),
    ),
    row(
      menu(anew, "shape", { label: "" }),
      slider(anew, "noise"),
      numberField(anew, "seed"),
      app.live ? pen.controls : note("A replay: drawing and the grey controls need a notebook."),
    ),
    share(2.2, panels(app, pen)),
    curves(app),
  ];
}

export const replay = ({ epoch }, { frames, history }) => ({ frame: frames[epoch] ?? frames[0], history });
