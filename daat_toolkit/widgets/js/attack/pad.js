// The clean image, on which one can draw, and the buttons that replace it.
import { button } from "../shell/controls.js";
import { h } from "../shell/layout.js";

// In base 64 this is just under the 10 MB that Jupyter takes in one message.
const MOST_BYTES = 7e6;

function uploader(app) {
  function onchange() {
    const [file] = input.files, reader = new FileReader();
    if (!file) return;
    reader.onload = () => app.call("upload", { name: file.name, content: reader.result });
    reader.onerror = () => app.fail(reader.error);
    if (file.size <= MOST_BYTES) reader.readAsDataURL(file);
    else app.fail(`${file.name} is over ${MOST_BYTES / 1e6} MB. Shrink it, or give its path as image= in Python.`);
    input.value = "";
  }
  const input = h("input", { type: "file", accept: "image/*", hidden: true, onchange });
  return [
    button(app, "Upload a photo", () => input.click(), { needsKernel: true, title: "Attack an image of your own" }),
    input,
  ];
}

/** Follow the pointer with a round brush, a tenth of the image wide. */
function brush(canvas, pen, done) {
  const paint = canvas.getContext("2d");
  let last;
  function stroke({ offsetX, offsetY }) {
    const point = [offsetX * canvas.width / canvas.clientWidth, offsetY * canvas.height / canvas.clientHeight];
    Object.assign(paint, { strokeStyle: pen.color, lineWidth: Math.max(1, canvas.width / 10), lineCap: "round" });
    paint.stroke(new Path2D(`M${last ?? point}L${point}l0.01,0`));
    last = point;
  }
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    [pen.down, last] = [true, null];
    canvas.setPointerCapture(event.pointerId);
    stroke(event);
  });
  canvas.addEventListener("pointermove", (event) => pen.down && stroke(event));
  canvas.addEventListener("lostpointercapture", () => {
    pen.down = false;
    done();
  });
}

/** The `sheet` to draw on, and two buttons that work without it. The canvas has the models' own resolution. */
export function pad(app) {
  const canvas = h("canvas", { class: "daat-pixels", role: "img", "aria-label": "The clean image" });
  const paint = canvas.getContext("2d"), pen = { color: "white", down: false };
  const isFree = () => !pen.down && !app.busy;
  app.when(() => [app.parts.attack.clean, isFree()], () => {
    const clean = Object.assign(new Image(), { src: app.parts.attack.clean });
    clean.onload = () => {
      if (!isFree() || clean.src !== app.parts.attack.clean) return;
      Object.assign(canvas, { width: clean.width, height: clean.height });
      canvas.style.width = `${100 * Math.min(1, clean.width / clean.height)}%`;
      paint.drawImage(clean, 0, 0);
    };
  });
  const sheet = h("div", { class: "daat-pad" }, canvas);
  if (!app.parts.overview.shape) return { sheet };

  // A test image that is drawn on keeps its class.
  const kept = () => app.state.label ?? (app.state.sample === null ? null : app.parts.attack.label);
  const send = (label) => app.set({ image: canvas.toDataURL(), sample: null, label });
  const cover = (fillStyle, globalCompositeOperation, label) => {
    paint.save();
    Object.assign(paint, { fillStyle, globalCompositeOperation }).fillRect(0, 0, canvas.width, canvas.height);
    paint.restore();
    send(label);
  };
  if (app.live) brush(Object.assign(canvas, { title: "Draw on it" }), pen, () => send(kept()));
  canvas.classList.toggle("daat-draggable", app.live);
  const tool = (label, title, act, pressed) => button(app, label, act, { needsKernel: true, title, pressed });
  const ink = (label, color) => tool(label, `Draw in ${color}`, () => pen.color = color, () => pen.color === color);
  const tools = [
    h(
      "div",
      { class: "daat-segments", role: "group", "aria-label": "Brush" },
      ink("Pen", "white"),
      ink("Erase", "black"),
    ),
    tool("Clear", "Start a drawing from black", () => cover("black", "source-over", null)),
  ];
  return {
    sheet: [sheet, h("div", { class: "daat-tools" }, tools)],
    upload: uploader(app),
    invert: tool("Invert", "Swap light and dark", () => cover("white", "difference", kept())),
  };
}
