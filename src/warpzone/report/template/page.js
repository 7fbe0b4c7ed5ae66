"use strict";

const CONFIG = { displayModeBar: false, responsive: true, showTips: false, doubleClick: "reset" };
const dataOf = (card) => JSON.parse(card.querySelector("script").textContent);
const plotOf = (card) => card.querySelector(".plot");
const asText = (words) => Object.assign(document.createElement("span"), { textContent: words }).innerHTML;

// A chart as its section's buttons have it: against steps or time, and without hidden variants.
function viewOf(card) {
  const section = card.closest("section");
  const views = dataOf(card);
  const chosen = section.querySelector("[data-axis][aria-pressed=true]")?.dataset.axis;
  const name = chosen in views ? chosen : Object.keys(views)[0];
  const off = section.querySelectorAll("[data-variant][aria-pressed=false]");
  const hidden = new Set([...off].map((button) => Number(button.dataset.variant)));
  const { data, layout, heading, rows } = views[name];
  return {
    data: data.filter((trace) => !hidden.has(trace.meta)),
    layout: { ...layout, uirevision: name }, // which keeps the zoom until the axis changes
    heading,
    rows: rows.filter(([variant]) => !hidden.has(variant)),
  };
}

function draw(card) {
  const { data, layout } = viewOf(card);
  card.classList.add("drawn");
  return Plotly.react(plotOf(card), data, layout, CONFIG);
}

// With a view box, the style sheet can fit a chart to the paper.
addEventListener("beforeprint", () => {
  for (const svg of document.querySelectorAll(".plot .main-svg")) {
    const [width, height] = ["width", "height"].map((side) => svg.getAttribute(side));
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.closest(".plot").style.setProperty("--width", `${width}px`);
    svg.closest(".plot").style.setProperty("--shape", `${width} / ${height}`);
  }
});
addEventListener("afterprint", () => {
  for (const svg of document.querySelectorAll(".plot .main-svg")) svg.removeAttribute("viewBox");
});

function wrapped(words, letters) {
  return (words.match(new RegExp(`\\S.{0,${letters}}(?=\\s|$)|\\S{${letters}}`, "g")) ?? []).map(asText);
}

// What is on screen, with the title, the caption and the key that it needs to stand alone.
function pictureOf(card, format) {
  const plot = plotOf(card);
  const { data, layout } = viewOf(card);
  const width = card.matches(".wide") ? 1200 : 900;
  const title = wrapped(card.querySelector("strong").textContent, width / 10);
  const caption = wrapped(card.querySelector("small").textContent, width / 7.5);
  const lines = [...title.map((line) => `<b>${line}</b>`), ...caption];
  const top = 22 + 17 * lines.length;
  for (const axis of ["xaxis", "yaxis"]) {
    if (!plot.layout[axis].autorange) layout[axis].range = plot.layout[axis].range;
  }
  layout.title = { text: lines.join("<br>"), font: { size: 13 }, x: 0.01, y: 1, yanchor: "top", pad: { t: 24 } };
  layout.margin = { l: 16, r: 16, t: top, b: 16 };
  layout.showlegend = true;
  layout.legend = { maxheight: 10000, x: data.some((trace) => trace.marker?.colorbar) ? 1.18 : 1.02 };
  const keys = data.filter((trace) => trace.showlegend).length;
  const height = top + Math.max(plot.clientHeight, 340, 20 * keys + 60);
  return Plotly.toImage({ data, layout }, { format, width, height, scale: format === "png" ? 2 : 1 });
}

function csvOf(card) {
  const { heading, rows } = viewOf(card);
  const [low, high] = plotOf(card).layout.xaxis.range;
  const inView = rows.filter(([, x]) => x === null || (low <= x && x <= high));
  return heading + inView.map(([, , line]) => line).join("");
}

async function save(card, format) {
  const link = document.createElement("a");
  link.download = `${card.dataset.name}.${format}`;
  if (format === "png" || format === "svg") {
    link.href = await pictureOf(card, format);
  } else {
    link.href = URL.createObjectURL(new Blob([card.matches(".chart") ? csvOf(card) : dataOf(card)[format]]));
  }
  link.click();
}

// Charts are drawn when their fold is open, so that a page with hundreds of them opens quickly.
function drawOpenCharts(part) {
  part.querySelectorAll(".chart:not(.drawn, details:not([open]) *)").forEach(draw);
}

document.addEventListener("toggle", (event) => drawOpenCharts(event.target), true);

// Plotly would take a swipe for a zoom, and the page could not be scrolled.
document.addEventListener("touchstart", (event) => event.stopPropagation(), true);

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (button.dataset.save) return save(button.closest(".card"), button.dataset.save);
  if (button.dataset.axis) {
    for (const other of button.parentNode.children) other.ariaPressed = other === button;
  } else {
    button.ariaPressed = button.ariaPressed !== "true";
  }
  const section = button.closest("section");
  for (const card of section.querySelectorAll(".chart")) card.classList.remove("drawn");
  drawOpenCharts(section);
});

drawOpenCharts(document);
