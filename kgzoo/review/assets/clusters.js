// The page on clusters: checking them one by one, and splitting and joining them.
const VIEWS = { next: nextView, cluster: clusterView, comparison: comparisonView, list: listView, search: searchView, overview: overviewView };
const LISTS = { doubtful: "Doubtful clusters", largest: "Largest clusters", changes: "Changes", edited: "Edited since" };
const MOST_COLUMNS = 8;

const named = (entity, prefix = "") => ({ [`${prefix}source`]: entity.side, [`${prefix}id`]: entity.identifier });
const entityAddress = (entity) => address({ view: "cluster", ...named(entity) });
const comparisonAddress = (ours, theirs) => address({ view: "comparison", ...named(ours), ...named(theirs, "other_") });
const firstView = (place) => (source.canWrite ? nextView(place) : overviewView());
const afterUndo = ([entity]) => [["Undid the last step on ", entityLink(entity), "."], entityAddress(entity)];

function changeSentence({ cause, added, removed, moved }) {
  const others = added + removed > 0 ? `, added ${count(added)} and removed ${count(removed)}` : "";
  return `${changer(cause)} moved ${plural(moved, "record")} to another cluster${others}.`;
}

function showHeader(current = currentTab) {
  currentTab = current;
  const tabs = { next: `To check (${count(progress.questions)})`, list: "Lists", overview: "Overview" };
  fill("tabs", Object.entries(tabs).map(([view, title]) => make("a", { href: address({ view }), "aria-current": view === current && "page" }, title)));
  const again = filled(button(isLearning ? "Clustering…" : "Cluster again", "l", learn), { disabled: isLearning || !progress.unlearned }, []);
  fill("progress", source.canWrite && again);
  document.title = `kgzoo: ${Object.values(progress.sources).join(", ")}`;
}

// `at` counts the doubtful clusters that were skipped.
async function nextView({ at = 0 }) {
  const { items: [first], length } = await source.get("list", { name: "doubtful", start: Number(at) });
  if (first) return clusterView({ ...named(first.entity), at });
  const again = make("a", { href: address({ view: "next" }) }, "Start again with the first.");
  const view = length ? [make("h1", {}, `You have skipped the ${plural(length, "doubtful cluster")}`), make("p", {}, again)] : make("h1", {}, "No doubtful cluster is left");
  return { tab: "next", canUndo: true, view };
}

async function clusterView({ source: name, id, at }) {
  const portrait = await source.get("cluster", { source: name, id });
  if (!portrait) return { view: leftOut("this cluster") };
  const { cluster, size, version, members, similar } = portrait;
  const first = members[0].entity;
  const next = at === undefined ? location.hash : address({ view: "next", at });
  const ticks = source.canWrite && size > 1
    ? members.map(({ entity }) => make("input", { type: "checkbox", value: keyOf(entity), "aria-label": `Split off ${entity.identifier}` }))
    : [];
  const isConfirmed = members.some((member) => member.probability === 1);
  const takeOut = (edit, message) => () => {
    const ticked = members.filter((_, place) => ticks[place].checked);
    const replaced = ticked.some((member) => member.probability === 1) ? " That replaced your decision that they belong there." : "";
    return ticked.length ? save(edit, ticked.map(({ entity }) => [entity, version]), message + replaced, next) : say("First tick the members that do not belong.");
  };
  const options = similar.map(([other, nearest], place) => {
    const both = [[nearest, version], [other.entity, other.version]];
    return make("div", { class: "option" },
      make("div", {},
        make("a", { href: comparisonAddress(nearest, other.entity), title: "Compare" }, text(other.entity.label)),
        make("small", { class: "brief" }, text(other.brief)),
        small(make("b", {}, `${percent(other.probability)} likely to be the same`), ` · cluster ${other.cluster}, ${plural(other.size, "member")}`)),
      source.canWrite && [
        button("Join", `${place + 1}`, () => save("join", both, "Joined the clusters.", next)),
        button("Different", place === 0 ? "n" : undefined, () => save("tell apart", both, "Saved that they are different.", next)),
      ]);
  });
  const edits = size > 1
    ? [
      button("All the same", "y", () => save("join", [[first, version]], "Confirmed the cluster.", next), "yes"),
      button("Split off together", "s", takeOut("split", "Split the cluster."), "no"),
      button("Set each apart", "a", takeOut("set apart", "Set each of them apart.")),
    ]
    : similar.length > 0 && button("It is alone", "y", () => save("alone", [[first, version]], "Saved that it is none of the similar clusters.", next), "yes");
  return {
    tab: at !== undefined && "next",
    pin: address({ view: "cluster", ...named(first), ...(at !== undefined && { at }) }),
    canUndo: true,
    view: [
      make("h1", {}, `Cluster ${cluster}`, make("span", { class: "chance" }, size > 1 ? plural(size, "member") : "alone")),
      make("p", { class: "sentence" }, size > 1 ? "Are all these records the same thing? Tick any that do not belong. The least sure come first." : "kgzoo found no other record of this thing."),
      source.canWrite && size > 1 && isConfirmed && small("Taking out a member that you gave or confirmed replaces that decision."),
      membersTable(members, ticks, size),
      size > 1 && small(make("mark", {}, "Marked"), " words are not in the record that the member rests on, which the line below it names."),
      size > members.length && notice(`These are the ${members.length} least sure. “All the same” also confirms the other ${count(size - members.length)}.`),
      make("h2", {}, "Similar clusters"),
      options.length ? options : small("There is none."),
    ],
    actions: [
      source.canWrite && [edits, button("Find another", "f", () => go(address({ view: "search", ...named(first) })))],
      at !== undefined && button("Skip", "ArrowRight", () => go(address({ view: "next", at: Number(at) + 1 }))),
    ],
  };
}

// A field that few members have goes into the last column.
function membersTable(members, ticks, size) {
  const uses = new Map();
  for (const { title } of members.flatMap(({ record }) => record)) uses.set(title, (uses.get(title) ?? 0) + 1);
  const usual = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a)).slice(0, MOST_COLUMNS);
  const titles = [...uses.keys()].filter((title) => usual.includes(title));
  const headings = ["Member", ...titles.map((title) => text(title)), ...(uses.size > titles.length ? ["More"] : [])];
  const titled = (cell, className) => [make("small", { class: className }, text(cell.title)), cellContent(cell)];
  const rows = members.map(({ entity, probability, rests_on, why, record }, place) => {
    const chance = size > 1 ? `${percent(probability)} sure to belong here` : `${percent(probability)} sure to be alone`;
    const cells = [
      [make("label", {}, ticks[place], " ", text(entity.identifier)), small(text(progress.sources[entity.side])), small(chance)],
      ...titles.map((title) => record.filter((cell) => cell.title === title).map((cell) => titled(cell, "column"))),
      record.filter((cell) => !titles.includes(cell.title)).map((cell) => titled(cell, false)),
    ];
    const compare = rests_on && make("a", { href: comparisonAddress(entity, rests_on) }, "Compare them.");
    return [tableRow(...cells.slice(0, headings.length)), make("tr", { class: "why" }, make("td", { colspan: headings.length }, text(why), " ", compare))];
  });
  return table("members", headings, rows);
}

async function comparisonView({ view, ...ends }) {
  const own = await source.get("comparison", ends);
  if (!own) return { view: leftOut("the evidence on this pair") };
  const both = own.ends.map((entity, side) => [entity, own.versions[side]]);
  const back = entityAddress(own.ends[0]);
  const replaced = own.replaces && ` That replaced your decision ${own.replaces}.`;
  const isTogether = own.clusters[0] === own.clusters[1];
  const actions = isTogether
    ? button("Split off the left one", "s", () => save("split", both.slice(0, 1), `Split the cluster.${replaced}`, back), "no")
    : [
      button("Join their clusters", "y", () => save("join", both, `Joined the clusters.${replaced}`, back), "yes"),
      button("Different", "n", () => save("tell apart", both, "Saved that they are different.", back), "no"),
    ];
  return {
    canUndo: true,
    view: [
      make("h1", {}, "Are these the same?"),
      make("p", { class: "sentence" }, own.sentence),
      source.canWrite && own.replaces && notice(`${isTogether ? "Splitting" : "Joining"} them replaces your decision ${own.replaces}.`),
      make("div", { class: "columns" },
        make("section", {}, recordsTable(own), make("p", { class: "muted" }, own.headline)),
        make("section", {}, factorChart(own.factors))),
    ],
    actions: [source.canWrite && actions],
  };
}

function summaryRow({ cluster, size, entity, brief, probability }, href = entityAddress(entity)) {
  return tableRow(
    [make("a", { href }, text(entity.label)), brief && small(text(brief))],
    [text(progress.sources[entity.side]), small(text(entity.identifier))],
    [`${cluster}`, small(plural(size, "member"))],
    [percent(probability), small(size > 1 ? "to belong there" : "to be alone")]);
}

const summaries = (rows) => table("hits", ["Record", "Source", "Cluster", "How sure"], rows);

async function listView({ name = "doubtful", start = 0 }) {
  const first = Number(start);
  const { items, length } = await source.get("list", { name, start: first });
  const turn = (to) => () => go(address({ view: "list", name, start: Math.max(0, to) }));
  const tabs = Object.entries(LISTS).map(([own, title]) => filled(listLink(own, title), { "aria-current": own === name && "page" }, []));
  return {
    tab: "list",
    view: [
      make("nav", { class: "toolbar", "aria-label": "Lists" }, tabs),
      name === "changes" && progress.last_change && notice(changeSentence(progress.last_change)),
      make("h1", {}, `${LISTS[name]} (${count(length)})`),
      items.length > 0 ? summaries(items.map((item) => summaryRow(item))) : first < length && leftOut("the rest of this list"),
    ],
    actions: [
      first > 0 && button("Previous", "ArrowLeft", turn(first - PAGE_SIZE)),
      items.length > 0 && first + items.length < length && button("Next", "ArrowRight", turn(first + PAGE_SIZE)),
    ],
  };
}

// With an entity in the address, the search is for a cluster to join with its own.
async function searchView({ text: typed = "", source: side, id: identifier }) {
  const hits = typed.trim() ? await source.get("search", { text: typed, ...(side && named({ side, identifier })) }) : [];
  const rows = hits.map((hit) => summaryRow(hit, side && comparisonAddress({ side, identifier }, hit.entity)));
  const nothing = typed.trim() ? "No other record has these words." : "Type a name, a value or a cluster's number in the box above.";
  return {
    view: [
      make("h1", {}, side ? ["Find another for ", text(identifier)] : "Search"),
      rows.length ? summaries(rows) : make("p", {}, nothing),
      rows.length === PAGE_SIZE && small(`These are the first ${PAGE_SIZE}. Type more to narrow them down.`),
    ],
  };
}

async function overviewView() {
  const all = await source.get("overview");
  const counts = all.sides.map((side) => tableRow(text(side.source), count(side.entities), count(side.duplicates)));
  return {
    tab: "overview",
    view: [
      make("h1", {}, "Overview"),
      make("p", {}, `kgzoo has grouped ${plural(all.entities, "record")} into ${plural(all.clusters, "cluster")}, each of which is probably one thing. `,
        `Records that are alone: ${count(all.alone)}. Clusters that it is unsure of: `, listLink("doubtful", count(progress.questions)), "."),
      warnings(all),
      table("counts", ["Source", "Records", "Duplicates within it"], counts),
      source.canWrite && [
        make("h2", {}, "Download each record's cluster"),
        make("div", { class: "toolbar", id: "downloads" }, downloadButtons("clusters", "", plural(all.entities, "record"))),
        formulaWarning(all.formula),
      ],
      howItWasRead(all, ["Column", "Is compared with"]),
    ],
  };
}

// `chosen` holds entities, each with the version of its cluster.
function save(edit, chosen, message, next) {
  return saving(async () => {
    await source.post("edit", { edit, entities: chosen.map(([entity]) => entity), versions: chosen.map(([, version]) => version) });
    say(message, " ", entityLink(chosen[0][0]));
    await go(next);
  });
}

start().catch(complain);
