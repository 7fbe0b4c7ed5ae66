"use strict";

const dataOf = (card) => JSON.parse(card.querySelector("script").textContent);

// A chart as its section's buttons have it: against steps or time, and without hidden variants.
function viewOf(card) {
  const section = card.closest("section");
  const { views } = dataOf(card);
  const axis = section.querySelector("[data-axis][aria-pressed=true]")?.dataset.axis;
  const view = views[axis] ?? Object.values(views)[0];
  const off = section.querySelectorAll("[data-variant][aria-pressed=false]");
  const hidden = new Set([...off].map((button) => Number(button.dataset.variant)));
  view.figure.data = view.figure.data.filter((trace) => !hidden.has(trace.meta));
  return view;
}

function draw(card) {
  const { data, layout } = viewOf(card).figure;
  const config = { displayModeBar: false, responsive: true, showTips: false, doubleClick: "reset" };
  return Plotly.newPlot(card.querySelector(".plot"), data, layout, config);
}

// A saved picture has to stand alone, so it gains a title and a legend.
function pictureOf(card, format) {
  const { title, height } = dataOf(card);
  const { data, layout } = viewOf(card).figure;
  const text = Object.assign(document.createElement("span"), { textContent: title }).innerHTML;
  layout.title = { text, x: 0.01, font: { size: 16 } };
  layout.margin = { l: layout.margin.l + 10, r: 10, t: 44, b: layout.margin.b + 10 };
  layout.showlegend = true;
  const size = { width: card.closest(".wide") ? 1300 : 900, height: Math.max(height + 54, 380) };
  return Plotly.toImage({ data, layout }, { format, scale: format === "png" ? 1.5 : 1, ...size });
}

async function save(card, format) {
  const link = document.createElement("a");
  link.download = `${card.dataset.name}.${format}`;
  if (format === "png" || format === "svg") {
    link.href = await pictureOf(card, format);
  } else {
    const text = (card.matches(".chart") ? viewOf(card) : dataOf(card))[format];
    link.href = URL.createObjectURL(new Blob([text]));
  }
  link.click();
}

// Charts are drawn when their fold is open, so that a page with hundreds of them opens quickly.
function drawOpenCharts(part, again) {
  for (const card of part.querySelectorAll(".chart")) {
    const isDrawn = card.querySelector(".js-plotly-plot");
    if (!card.closest("details:not([open])") && (again || !isDrawn)) draw(card);
    else if (again && isDrawn) card.querySelector(".plot").classList.remove("js-plotly-plot");
  }
}

document.addEventListener("toggle", (event) => drawOpenCharts(event.target, false), true);

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (button.dataset.save) return save(button.closest(".card"), button.dataset.save);
  if (button.dataset.axis) {
    for (const other of button.parentNode.children) other.ariaPressed = other === button;
  } else {
    button.ariaPressed = button.ariaPressed !== "true";
  }
  drawOpenCharts(button.closest("section"), true);
});

drawOpenCharts(document, false);
