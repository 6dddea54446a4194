// What a view knows and may do: the state, the parts derived from it, and requests to the kernel.
import { download } from "./files.js";

export const NEEDS_KERNEL = "This needs Python and the model. Open the widget in a notebook to use it.";

export class Session {
  parts = {};
  sentence = "";
  changes = 0;
  /** Whether the kernel that made the widget has gone, so that no request will be answered. */
  lost = false;
  #model;
  #watchers = [];
  #closers = [];
  #texts = {};
  #queue = [];
  #scheduled = 0;
  #fault = "";
  #draft = null;

  constructor(model, { live, loadPlotly }) {
    this.#model = model;
    this.live = live;
    this.loadPlotly = loadPlotly;
    this.recording = live ? null : model.recording;
    model.on("change:_frame", () => this.#receive());
    model.on("msg:custom", (reply, buffers) => this.#collect(reply, buffers));
    this.full = model.get("_about").full;
    this.#receive();
  }

  /** Whether a request is still unanswered. */
  get busy() {
    return this.#queue.length > 0;
  }

  get error() {
    return this.#fault || (this.busy ? "" : this.#model.get("_frame").error ?? "");
  }

  /** Change settings. Changes that pile up behind a slow kernel are merged, so it never falls behind. */
  set(changes) {
    const last = this.#queue.at(-1);
    this.#fault = "";
    if (this.#queue.length > 1 && last.request.set) Object.assign(last.request.set, changes);
    else this.#enqueue({ set: { ...changes } });
    this.#overlay();
  }

  /** Change settings on the screen alone, until `commit`. JupyterLab redraws its toolbars for every message sent. */
  preview(changes) {
    this.#draft = { ...this.#draft, ...changes };
    this.#overlay();
  }

  commit() {
    const changes = this.#draft;
    this.#draft = null;
    if (!changes) return;
    this.changes += 1;
    this.set(changes);
  }

  /** Run one of the scene's actions, and resolve to its result. */
  call(name, keywords = {}) {
    if (!this.live) return Promise.resolve(this.fail(NEEDS_KERNEL));
    if (name !== "shell.snapshot") this.#fault = "";
    return new Promise((resolve) => this.#enqueue({ call: name, with: keywords }, resolve));
  }

  say(sentence) {
    this.sentence = sentence;
  }

  fail(error) {
    const text = error.message ?? String(error);
    if (text === this.#fault) return;
    this.#fault = text;
    this.refresh();
  }

  /** Run `watcher` now, and once a frame after any change. */
  watch(watcher) {
    this.#watchers.push(watcher);
    this.#run(watcher);
  }

  /** Run `watcher` now, and whenever one of the values that `inputs` lists has changed. */
  when(inputs, watcher) {
    let before;
    this.watch(() => {
      const now = inputs();
      if (before?.length === now.length && now.every((value, n) => Object.is(value, before[n]))) return;
      before = now;
      watcher();
    });
  }

  refresh() {
    this.#scheduled ||= requestAnimationFrame(() => {
      this.#scheduled = 0;
      for (const watcher of this.#watchers) this.#run(watcher);
    });
  }

  onClose(closer) {
    this.#closers.push(closer);
  }

  close() {
    this.#watchers = [];
    for (const closer of this.#closers) closer();
  }

  #run(watcher) {
    try {
      watcher();
    } catch (error) {
      console.error(error);
      this.fail(error);
    }
  }

  #enqueue(request, resolve) {
    this.#queue.push({ request: { id: Math.random().toString(36).slice(2), ...request }, resolve });
    if (this.#queue.length === 1 && !this.lost) this.#model.send(this.#queue[0].request);
    this.refresh();
  }

  #collect(reply, buffers) {
    const [waiting] = this.#queue;
    if (reply.id !== waiting?.request.id) return;
    if (reply.file) download(reply.file, new Blob(buffers));
    else waiting.result = JSON.parse(reply.result);
  }

  #receive() {
    const { parts, answered } = this.#model.get("_frame");
    this.about = this.#model.get("_about");
    this.fields = this.about.fields;
    for (const name of parts) {
      const text = this.#model.get(`_part_${name}`);
      if (text === this.#texts[name]) continue;
      this.parts[name] = JSON.parse(this.#texts[name] = text);
      this.changes += 1;
    }
    for (const name of Object.keys(this.parts).filter((name) => !parts.includes(name))) {
      delete this.parts[name];
      delete this.#texts[name];
    }
    if (this.busy && answered === this.#queue[0].request.id) {
      const { resolve, result } = this.#queue.shift();
      if (this.busy) this.#model.send(this.#queue[0].request);
      resolve?.(result);
    }
    this.#overlay();
  }

  #overlay() {
    const state = Object.assign(
      {},
      this.#model.get("_state"),
      ...this.#queue.map(({ request }) => request.set),
      this.#draft,
    );
    if (JSON.stringify(state) !== JSON.stringify(this.state)) {
      this.state = state;
      this.changes += 1;
    }
    this.refresh();
  }
}
