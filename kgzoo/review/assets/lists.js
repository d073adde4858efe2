// Lists of pairs and of entities, and the results of a search.

const listTitles = () => ({
  questions: "Questions",
  "least sure": "Links, least sure first",
  surest: "Links, surest first",
  under: "Under the threshold",
  "unlinked left": ["No link in ", text(progress.sources.left)],
  "unlinked right": ["No link in ", text(progress.sources.right)],
  answers: "Answers",
  edited: "Edited since",
  "set aside": "Set aside",
  changes: "Changes",
});

async function listView({ name = "least sure", start = 0 }) {
  const first = Number(start);
  const { items, length } = await source.get("list", { name, start: first });
  const at = (place) => address({ view: "list", name, start: place });
  const tabs = Object.entries(listTitles()).map(([own, title]) =>
    make("a", { href: address({ view: "list", name: own }), "aria-current": own === name && "page" }, title));
  const rows = items.map(({ ends, probability, note }, place) => {
    const href = ends.every(Boolean) ? pairAddress(ends, { list: name, at: first + place }) : entityAddress(ends.find(Boolean));
    const cells = ends.map((end) => end && [make("a", { href }, text(end.label)), small(text(end.identifier))]);
    return tableRow(...cells, [probability !== null && percent(probability), note && small(note)]);
  });
  const extent = items.length
    ? `${count(first + 1)} to ${count(first + items.length)} of ${count(length)}.`
    : first < length ? `This report leaves out the other ${count(length - first)}.` : "There are none.";
  return {
    tab: "list",
    view: [
      make("nav", { class: "toolbar", "aria-label": "Lists" }, tabs),
      name === "changes" && progress.last_change && notice(changeSentence(progress.last_change)),
      make("p", { class: "muted" }, extent),
      rows.length > 0 && table("listing", [...SIDES.map((side) => text(progress.sources[side])), "Probability"], rows),
    ],
    actions: [
      first > 0 && button("Previous", "ArrowLeft", () => go(at(Math.max(0, first - PAGE_SIZE)))),
      items.length > 0 && first + items.length < length && button("Next", "ArrowRight", () => go(at(first + items.length))),
    ],
  };
}

function changeSentence({ cause, added, removed, moved }) {
  return `${changer(cause)} added ${plural(added, "link")}, removed ${count(removed)} and made ${count(moved)} more or less sure.`;
}

// With `left` or `right` in the address, the search is for a partner of that entity.
async function searchView(place) {
  const typed = place.text ?? "";
  const side = SIDES.find((own) => own in place);
  const seeker = side && (await source.get("profile", { [side]: place[side] })).entity;
  const hits = typed.trim() ? await source.get("search", { text: typed, ...(side && { but: side }) }) : [];
  const rows = hits.map(({ entity, brief, partner }) => {
    const href = seeker ? pairAddress([seeker, entity]) : entityAddress(entity);
    return tableRow(
      [make("a", { href }, text(entity.label)), brief && small(text(brief))],
      [text(progress.sources[entity.side]), small(text(entity.identifier))],
      partner ? entityLink(partner) : make("span", { class: "muted" }, "no link"));
  });
  const nothing = source.canWrite ? "Neither source has anything with these words." : "Nothing in this report has these words.";
  return {
    view: [
      make("h1", {}, seeker ? ["Find the partner of ", text(seeker.label)] : "Search"),
      rows.length ? table("hits", ["Entity", "Source", "Linked to"], rows) : make("p", {}, typed.trim() ? nothing : "Type in the box above."),
      rows.length === PAGE_SIZE && small(`These are the first ${PAGE_SIZE}. Type more to narrow them down.`),
    ],
  };
}
