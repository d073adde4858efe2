// One pair with its evidence, and one entity with its candidates.

const STATES = { same: "same", partly: "partly the same", different: "different" };
const ANSWERED = { yes: "You answered yes.", no: "You answered no.", skip: "You skipped this pair." };
const LIKELY = 0.9;
const WHY_ASKED = "This likely link is asked about because its records disagree where most links agree. An answer helps with all links like it.";
const LONE_ROWS_SHOWN = 6;
const PICTURE = { width: 480, row: 36, box: 186, margin: 40, characters: 31 };

function caseView(own, within) {
  const chance = make("span", { class: "chance" }, `${percent(own.probability)} likely`);
  // In a random check, nothing may suggest the answer.
  if (within?.list === "audit") return [make("h1", {}, "Random check: are these the same?"), replacing(own.replaces), recordsTable(own), neighbourhoods(own)];
  return [
    make("h1", {}, "Are these the same?", own.probability > 0 && own.probability < 1 && chance),
    make("p", { class: "sentence" }, own.sentence, " ", make("b", {}, ANSWERED[own.answer])),
    own.edited.map((end) => notice(text(end.label), " has been edited since you answered. Answer again to confirm.")),
    source.canWrite && replacing(own.replaces),
    make("div", { class: "columns" },
      make("section", {},
        recordsTable(own),
        make("p", { class: "muted" }, own.headline),
        within?.list === "questions" && own.probability > LIKELY && !own.answer && small(WHY_ASKED)),
      make("section", {}, factorChart(own.factors), neighbourhoods(own), rivalList(own, within))),
  ];
}

const pairInWords = (ends) => make("a", { href: pairAddress(ends) }, text(ends[0].label), " and ", text(ends[1].label));
const replacing = (pairs, element = notice) => pairs.map((ends) => element("A yes here replaces your yes on ", pairInWords(ends), "."));

function entityHeading(entity) {
  const identifier = entity.label !== entity.identifier && small(text(entity.identifier));
  return [small(text(progress.sources[entity.side])), entityLink(entity), identifier];
}

function recordsTable(own) {
  const rows = own.rows.map((row) =>
    make("tr", { "data-state": row.state },
      make("th", { scope: "row" }, text(row.title), STATES[row.state] && small(STATES[row.state])),
      row.cells.map((cell) => make("td", {}, cell ? cellContent(cell) : make("span", { class: "muted" }, "–")))));
  const folded = rows.filter((row) => row.dataset.state === "one side").slice(LONE_ROWS_SHOWN);
  const records = table("records", ["", ...own.ends.map(entityHeading)], rows.filter((row) => !folded.includes(row)));
  const unfold = button(`Show ${plural(folded.length, "more field")}`, "m", () => {
    records.tBodies[0].append(...folded);
    byId("view").focus({ preventScroll: true });
    unfold.remove();
  });
  const legend = small(make("mark", {}, "Marked"), " words are not in the other record's field.");
  return [records, make("div", { class: "toolbar" }, folded.length > 0 && unfold, legend)];
}

function cellContent(cell) {
  const values = cell.values.map(({ pieces, entity }) => {
    const marked = text(pieces.map((piece, place) => (place % 2 ? make("mark", {}, piece) : piece)));
    return make("div", { class: "value" }, entity ? make("a", { href: entityAddress(entity) }, marked) : marked);
  });
  return [values, cell.more > 0 && small(`and ${count(cell.more)} more`), cell.through && small("through ", text(cell.through))];
}

function factorChart(factors) {
  if (!factors.length) return null;
  const longest = Math.max(...factors.map((factor) => Math.abs(factor.points)));
  const bars = factors.map(({ words, points }) => {
    const bar = make("div", { class: "bar", role: "img", "aria-label": points > 0 ? "for" : "against", title: points });
    bar.style.width = `${(100 * Math.abs(points)) / longest}%`;
    return make("div", { class: "factor" },
      make("span", {}, words),
      make("div", { class: "against" }, points < 0 && bar),
      make("div", { class: "for" }, points > 0 && bar));
  });
  const sides = ["against", "for"].map((side) => make("small", { class: side }, side));
  return [make("h2", {}, "For and against"), make("div", { class: "factor" }, make("span"), sides), bars];
}

function rivalList(own, within) {
  const options = own.rivals.map((rival, place) => {
    const choose = button("This one", `${place + 1}`, () => chooseInstead(own, rival.ends, within));
    const replaced = source.canWrite && replacing(rival.replaces, small);
    return optionRow(rival, { where: text(progress.sources[rival.other.side]), replaced, action: source.canWrite && choose });
  });
  return [make("h2", {}, "Other candidates"), options.length ? options : small("Neither record has another candidate.")];
}

function optionRow(option, { where, reason, replaced, action }) {
  const state = `${percent(option.probability)}${option.is_linked ? ", linked" : ""}`;
  return make("div", { class: "option" },
    make("div", {},
      make("a", { href: pairAddress(option.ends), title: "Compare" }, text(option.other.label)),
      option.brief && make("small", { class: "brief" }, text(option.brief)),
      make("small", { class: "brief", title: option.other.identifier }, 
        make("b", {}, state), where && [" · ", where], " · ", text(option.other.identifier)),
      reason && small(reason),
      replaced),
    action);
}

function neighbourhoods({ ends, picture }) {
  const { matched, others, counts } = picture;
  if (!counts[0] && !counts[1]) return null;
  const { width, row, box, margin } = PICTURE;
  const height = row * (matched.length + Math.max(others[0].length, others[1].length));
  const centres = [8, width - 8];
  const boxes = [margin, width - margin - box];
  const middle = (place) => row * (place + 0.5);

  function neighbour({ title, entity }, side, place) {
    const [x, y] = [boxes[side], middle(place)];
    return [
      draw("line", { x1: centres[side], y1: height / 2, x2: x + side * box, y2: y }),
      draw("a", { href: entityAddress(entity) },
        draw("title", {}, `${title}: ${entity.label}`),
        draw("rect", { x, y: y - 15, width: box, height: 30, rx: 5 }),
        draw("text", { x: x + box / 2, y: y - 3, "text-anchor": "middle", class: "title" }, shortened(title)),
        draw("text", { x: x + box / 2, y: y + 10, "text-anchor": "middle" }, shortened(entity.label))),
    ];
  }

  const pairs = matched.map((pair, place) =>
    draw("g", { class: "matched" },
      draw("line", { x1: boxes[0] + box, x2: boxes[1], y1: middle(place), y2: middle(place) }),
      pair.map((own, side) => neighbour(own, side, place))));
  const lone = others.map((own, side) => own.map((one, place) => neighbour(one, side, matched.length + place)));
  const dots = ends.map((end, side) => draw("circle", { cx: centres[side], cy: height / 2, r: 7 }, draw("title", {}, end.label)));
  return [
    make("h2", {}, "Neighbours"),
    draw("svg", { class: "picture", viewBox: `0 0 ${width} ${height}` }, pairs, lone, dots),
    small(`The two have ${count(counts[0])} and ${count(counts[1])} neighbours. `,
      `Matched pairs, in green: ${count(picture.matched_count)}.`,
      picture.not_asked_count > 0 && ` Of those, not links, since their type was not asked for: ${count(picture.not_asked_count)}.`),
  ];
}

function shortened(label) {
  const characters = [...label];
  return characters.length > PICTURE.characters ? `${characters.slice(0, PICTURE.characters - 1).join("")}…` : label;
}

function profileView({ entity, status, record, candidates }) {
  const rows = record.map((cell) => make("tr", {}, make("th", { scope: "row" }, text(cell.title)), make("td", {}, cellContent(cell))));
  return [
    make("h1", {}, text(entity.label)),
    make("p", { class: "sentence" }, status),
    make("div", { class: "columns" },
      make("section", {}, table("records", ["", entityHeading(entity)], rows)),
      make("section", {},
        make("h2", {}, "Candidates"),
        candidates.length ? candidates.map((option) => optionRow(option, { reason: option.reason })) : small("None."))),
  ];
}
