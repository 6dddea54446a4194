// The widget that carries plotly.js has no view.
export default {};
