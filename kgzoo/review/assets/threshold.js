// The overview of links: the counts, the choice of a threshold, the random check and the downloads.
const CURVE = { width: 640, height: 250, left: 56, right: 12, top: 32, bottom: 28 };

async function overviewView() {
  const all = await source.get("overview");
  const hasOthers = all.sides.some((side) => side.not_asked);
  const counts = all.sides.map((side) =>
    tableRow(text(side.source), ...[side.entities, side.linked, side.unlinked, ...(hasOthers ? [side.not_asked] : [])].map(count)));
  const sources = SIDES.map((side) => text(progress.sources[side]));
  return {
    tab: "overview",
    view: [
      make("h1", {}, "Overview"),
      make("p", {}, "kgzoo has compared ", text(progress.sources.left), " with ", text(progress.sources.right), ", and linked the records that are probably the same thing."),
      warnings(all),
      all.set_aside > 0 && notice("Set aside, since they conflict: ", listLink("set aside", plural(all.set_aside, "decision")), "."),
      table("counts", present(["Source", "Records", "Linked", "No link", hasOthers && "Not asked for"]), counts),
      make("div", { class: "columns" },
        make("section", {}, make("h2", {}, "How sure must a link be?"), thresholdChooser(all)),
        make("section", {}, howItWasRead(all, sources))),
    ],
  };
}

const between = ([least, most]) => (least === most ? count(least) : `${count(least)} to ${count(most)}`);

function auditResult(audit) {
  if (!audit) return small("Answer up to 30 links that are drawn at random. That measures how many are right, whatever kgzoo expects.");
  const { right, wrong, drawn, range, links, threshold } = audit;
  const share = range[0] === range[1] ? percent(range[0]) : `very likely between ${percent(range[0])} and ${percent(range[1])}`;
  return make("p", { id: "audit" },
    `You have checked ${count(right + wrong)} of ${count(drawn)} random links at ${threshold}, and found ${count(wrong)} wrong. `,
    right + wrong > 0 && `So of those ${plural(links, "link")}, the share that is right is ${share}. `,
    audit.is_outdated && "The links have changed since they were drawn. ",
    right + wrong < drawn && source.canWrite && make("a", { href: AUDIT }, "Go on with the check."));
}

function thresholdChooser({ curve, threshold, given, audit, formula }) {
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
  const check = button("Check links at random", null, () => startAudit(curve[slider.value].threshold));
  const downloads = make("div", { class: "toolbar", id: "downloads" });
  const nearest = (at) => curve.reduce((best, point, place) =>
    Math.abs(point.threshold - at) < Math.abs(curve[best].threshold - at) ? place : best, 0);

  function choose(place) {
    const point = curve[place];
    slider.value = place;
    filled(marker, { x1: x(point.threshold), x2: x(point.threshold) }, []);
    reading.textContent = `At ${point.threshold}${point.threshold === threshold ? ", the threshold in use," : ""} kgzoo finds ${plural(point.links, "link")}. `
      + `Expect about ${count(point.wrong)} of them to be wrong (${percent(point.wrong / (point.links || 1))}), though it may be ${between(point.wrong_range)}. `
      + `It is likely to miss about ${plural(point.missed, "true link")}, or ${between(point.missed_range)}.`
      + (given ? ` You gave or confirmed ${count(given)} more.` : "");
    downloads.replaceChildren(...downloadButtons("links", `?threshold=${point.threshold}`, plural(point.links + given, "link")));
    use.disabled = point.threshold === threshold;
  }

  slider.oninput = () => choose(slider.value);
  chart.onclick = (event) => {
    const box = chart.getBoundingClientRect();
    choose(nearest((((event.clientX - box.left) / box.width) * width - left) / (width - left - right)));
  };
  choose(nearest(threshold));
  if (!source.canWrite) return [chart, slider, reading, audit && auditResult(audit)];
  return [
    chart, slider, reading, use,
    make("h2", {}, "Download these links"), downloads, formulaWarning(formula),
    make("h2", {}, "Measure how many are right"), auditResult(audit), check,
  ];
}
