// The counts, the choice of a threshold, and the downloads.

const CURVE = { width: 640, height: 250, left: 56, right: 12, top: 32, bottom: 28 };
const DOWNLOADS = { xlsx: "Excel", csv: "CSV", tsv: "TSV" };

async function overviewView() {
  const all = await source.get("overview");
  const hasOthers = all.sides.some((side) => side.not_asked);
  const counts = all.sides.map((side) =>
    tableRow(text(side.source), ...[side.entities, side.linked, side.unlinked, ...(hasOthers ? [side.not_asked] : [])].map(count)));
  const downloads = Object.entries(DOWNLOADS).map(([extension, name]) =>
    make("a", { class: "button", href: `links.${extension}`, download: "" }, name));
  const pairs = all.correspondences.map(([left, right, kind]) => tableRow(text(left), text(right), kind));
  const setAside = make("a", { href: address({ view: "list", name: "set aside" }) }, plural(all.set_aside, "decision"));
  return {
    tab: "overview",
    view: [
      make("h1", {}, "Overview"),
      make("p", { class: "muted" }, all.method),
      all.caveats.map((caveat) => notice(caveat)),
      all.set_aside > 0 && notice("Set aside, since they conflict: ", setAside, "."),
      table("counts", present(["Source", "Entities", "Linked", "No link", hasOthers && "Not asked for"]), counts),
      make("div", { class: "columns" },
        make("section", {},
          make("h2", {}, "How sure must a link be?"),
          thresholdChooser(all),
          source.canWrite && [make("h2", {}, "Download the links"), make("div", { class: "toolbar" }, downloads)]),
        make("section", {},
          make("h2", {}, "What corresponds to what"),
          pairs.length ? table("pairs", [...SIDES.map((side) => text(progress.sources[side])), ""], pairs) : small("Nothing."))),
    ],
  };
}

function thresholdChooser({ curve, threshold, given }) {
  const { width, height, left, right, top, bottom } = CURVE;
  const most = Math.max(1, ...curve.map((point) => Math.max(point.wrong, point.missed)));
  const x = (at) => left + at * (width - left - right);
  const y = (value) => height - bottom - (value / most) * (height - bottom - top);
  const line = (name) => draw("polyline", { class: name, points: curve.map((point) => `${x(point.threshold)},${y(point[name])}`).join(" ") });
  const marker = draw("line", { class: "chosen", y1: top, y2: y(0) });
  const legend = [["wrong", "wrong links to expect"], ["missed", "true links likely to be missed"]].map(([name, words], place) => [
    draw("line", { class: name, x1: x(0.45 * place), x2: x(0.45 * place + 0.05), y1: 10, y2: 10 }),
    draw("text", { x: x(0.45 * place + 0.06), y: 14 }, words),
  ]);
  const chart = draw("svg", { class: "curve", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Mistakes to expect at each threshold" },
    draw("line", { x1: x(0), x2: x(1), y1: y(0), y2: y(0) }),
    [0, 0.25, 0.5, 0.75, 1].map((at) => draw("text", { x: x(at), y: height - 8, "text-anchor": at === 1 ? "end" : "middle" }, percent(at))),
    [0, most].map((value) => draw("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, count(value))),
    line("wrong"), line("missed"), marker, legend);

  const slider = make("input", { id: "threshold", type: "range", min: 0, max: curve.length - 1, "aria-label": "Threshold" });
  const reading = make("p", { id: "reading", "aria-live": "polite" });
  const use = button("Use this threshold", null, () => saveThreshold(curve[slider.value].threshold));
  const nearest = (at) => curve.reduce((best, point, place) =>
    Math.abs(point.threshold - at) < Math.abs(curve[best].threshold - at) ? place : best, 0);

  function choose(place) {
    const point = curve[place];
    slider.value = place;
    filled(marker, { x1: x(point.threshold), x2: x(point.threshold) }, []);
    reading.textContent = `At ${point.threshold}${point.threshold === threshold ? ", the threshold in use," : ""} the model gives `
      + `${plural(point.links, "link")}. Expect about ${count(point.wrong)} of them to be wrong (${percent(point.wrong / (point.links || 1))}), `
      + `and about ${count(point.missed)} true links to be missed.${given ? ` You gave or confirmed ${count(given)} more.` : ""}`;
    use.disabled = point.threshold === threshold;
  }

  slider.oninput = () => choose(slider.value);
  chart.onclick = (event) => {
    const box = chart.getBoundingClientRect();
    choose(nearest((((event.clientX - box.left) / box.width) * width - left) / (width - left - right)));
  };
  choose(nearest(threshold));
  return [chart, slider, reading, source.canWrite && use];
}
