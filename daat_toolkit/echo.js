// Says that widgets work once a message has been to the kernel and back.
export default {
  render({ model, el }) {
    el.textContent = "The widget is drawn, and is waiting for the kernel…";
    model.on("msg:custom", () => {
      el.textContent = "✓ Widgets work here.";
    });
    model.send({});
  },
};
