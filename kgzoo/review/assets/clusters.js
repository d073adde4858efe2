// The page on clusters: checking them one by one, and splitting and joining them.

const VIEWS = { next: nextView, cluster: clusterView, comparison: comparisonView, list: listView, search: searchView };
const LISTS = { doubtful: "Doubtful clusters", largest: "Largest clusters" };
const MOST_COLUMNS = 8;

const named = (entity, prefix = "") => ({ [`${prefix}source`]: entity.side, [`${prefix}id`]: entity.identifier });
const entityAddress = (entity) => address({ view: "cluster", ...named(entity) });
const comparisonAddress = (ours, theirs) => address({ view: "comparison", ...named(ours), ...named(theirs, "other_") });
const firstView = nextView;

function showHeader(current = currentTab) {
  currentTab = current;
  const tab = (place, title) => make("a", { href: address(place), "aria-current": (place.name ?? place.view) === current && "page" }, title);
  fill("tabs", tab({ view: "next" }, `To check (${count(progress.doubtful)})`),
    Object.entries(LISTS).map(([name, title]) => tab({ view: "list", name }, title)));
  const again = filled(button(isLearning ? "Clustering…" : "Cluster again", "l", learn), { disabled: isLearning || !progress.unlearned }, []);
  fill("progress", ["csv", "xlsx"].map((kind) => make("a", { class: "button", href: `clusters.${kind}` }, `Save .${kind}`)), again);
  document.title = `kgzoo: ${Object.keys(progress.sources).join(", ")}`;
}

// `at` counts the doubtful clusters that were skipped.
async function nextView({ at = 0 }) {
  const [first] = (await source.get("list", { name: "doubtful", start: at })).items;
  if (!first) return { tab: "next", canUndo: true, view: make("h1", {}, "No doubtful cluster is left") };
  const page = await clusterView(named(first.entity));
  const skip = button("Skip", "ArrowRight", () => go(address({ view: "next", at: Number(at) + 1 })));
  return { ...page, tab: "next", actions: [page.actions, skip] };
}

async function clusterView({ source: name, id }) {
  const { cluster, size, members, similar } = await source.get("cluster", { source: name, id });
  const first = members[0].entity;
  const boxes = members.map(({ entity }) => make("input", { type: "checkbox", "aria-label": `Split off ${entity.identifier}` }));
  const splitOff = () => {
    const ticked = members.filter((_, place) => boxes[place].checked).map(({ entity }) => [entity, size]);
    return ticked.length ? save("split", ticked, "Split the cluster.") : say("First tick the members that do not belong.");
  };
  const options = similar.map(([other, nearest], place) => {
    const both = [[nearest, size], [other.entity, other.size]];
    return make("div", { class: "option" },
      make("div", {},
        make("a", { href: comparisonAddress(nearest, other.entity), title: "Compare" }, text(other.entity.label)),
        make("small", { class: "brief" }, text(other.brief)),
        small(make("b", {}, percent(other.probability)), ` · cluster ${other.cluster}, ${plural(other.size, "member")}`)),
      button("Join", `${place + 1}`, () => save("join", both, "Joined the clusters.")),
      button("Different", place === 0 ? "n" : undefined, () => save("tell apart", both, "Saved that they are different.")));
  });
  return {
    canUndo: true,
    view: [
      make("h1", {}, `Cluster ${cluster}`, make("span", { class: "chance" }, size > 1 ? plural(size, "member") : "alone")),
      membersTable(members, size > 1 ? boxes : []),
      size > members.length && small(`These are the ${members.length} least sure.`),
      make("h2", {}, "Similar clusters"),
      options.length ? options : small("There is none."),
    ],
    actions: [
      size > 1 && button("All the same", "y", () => save("join", [[first, size]], "Confirmed the cluster."), "yes"),
      size > 1 && button("Split off the ticked", "s", splitOff, "no"),
      button("Find another to join", "f", () => go(address({ view: "search", ...named(first) }))),
    ],
  };
}

// A field that few members have goes into the last column.
function membersTable(members, boxes) {
  const uses = new Map();
  for (const { title } of members.flatMap(({ record }) => record)) uses.set(title, (uses.get(title) ?? 0) + 1);
  const usual = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a)).slice(0, MOST_COLUMNS);
  const titles = [...uses.keys()].filter((title) => usual.includes(title));
  const hasMore = uses.size > titles.length;
  const surest = members.at(-1).entity;
  const rows = members.map(({ entity, probability, record }, place) => {
    const why = entity === surest ? members[0].entity : surest;
    const chance = why === entity ? percent(probability) : make("a", { href: comparisonAddress(entity, why), title: "Why" }, percent(probability));
    const others = record.filter((cell) => !titles.includes(cell.title)).map((cell) => [small(text(cell.title)), cellContent(cell)]);
    return tableRow(
      [make("label", {}, boxes[place], " ", text(entity.identifier)), small(text(entity.side)), small(chance)],
      ...titles.map((title) => record.filter((cell) => cell.title === title).map(cellContent)),
      ...(hasMore ? [others] : []));
  });
  return make("div", { class: "wide" }, table("members", ["Member", ...titles.map((title) => text(title)), ...(hasMore ? ["More"] : [])], rows));
}

async function comparisonView({ view, ...ends }) {
  const own = await source.get("comparison", ends);
  const both = own.ends.map((entity, side) => [entity, own.sizes[side]]);
  const back = entityAddress(own.ends[0]);
  const actions = own.clusters[0] === own.clusters[1]
    ? button("Split off the left one", "s", () => save("split", both.slice(0, 1), "Split the cluster.", back), "no")
    : [
      button("Join their clusters", "y", () => save("join", both, "Joined the clusters.", back), "yes"),
      button("Different", "n", () => save("tell apart", both, "Saved that they are different.", back), "no"),
    ];
  return {
    canUndo: true,
    view: [
      make("h1", {}, "Are these the same?"),
      make("p", { class: "sentence" }, own.sentence),
      make("p", { class: "muted" }, own.headline),
      make("div", { class: "columns" }, make("section", {}, recordsTable(own)), make("section", {}, factorChart(own.factors))),
    ],
    actions,
  };
}

function summaryRow({ cluster, size, entity, brief, probability }, href = entityAddress(entity)) {
  return tableRow(
    [make("a", { href }, text(entity.label)), brief && small(text(brief))],
    [text(entity.side), small(text(entity.identifier))],
    [`${cluster}`, small(plural(size, "member"))],
    percent(probability));
}

const summaries = (rows) => table("hits", ["Entity", "Source", "Cluster", "Probability"], rows);

async function listView({ name, start = 0 }) {
  const first = Number(start);
  const { items, length } = await source.get("list", { name, start: first });
  const turn = (to) => () => go(address({ view: "list", name, start: Math.max(0, to) }));
  return {
    tab: name,
    view: [make("h1", {}, `${LISTS[name]} (${count(length)})`), items.length > 0 && summaries(items.map((item) => summaryRow(item)))],
    actions: [
      first > 0 && button("Previous", "ArrowLeft", turn(first - PAGE_SIZE)),
      first + items.length < length && button("Next", "ArrowRight", turn(first + PAGE_SIZE)),
    ],
  };
}

// With an entity in the address, the search is for a cluster to join with its own.
async function searchView({ text: typed = "", source: side, id: identifier }) {
  const hits = typed.trim() ? await source.get("search", { text: typed }) : [];
  const rows = hits.map((hit) => summaryRow(hit, side && comparisonAddress({ side, identifier }, hit.entity)));
  const nothing = typed.trim() ? "No source has anything with these words." : "Type in the box above.";
  return { view: [make("h1", {}, side ? ["Find another for ", text(identifier)] : "Search"), rows.length ? summaries(rows) : make("p", {}, nothing)] };
}

// `chosen` holds entities, each with the size of its cluster.
function save(edit, chosen, message, next = location.hash) {
  if (isLearning) return say("Wait until the clustering has ended.");
  return saving(async () => {
    await source.post("edit", { edit, entities: chosen.map(([entity]) => entity), sizes: chosen.map(([, size]) => size) });
    say(message, " ", entityLink(chosen[0][0]));
    await go(next);
  });
}

function undo() {
  return saving(async () => {
    const entity = await source.post("undo");
    say(entity ? "Undid the last step." : "There is nothing to undo.");
    await (entity ? go(entityAddress(entity)) : show());
  });
}

async function afterLesson(error) {
  await show();
  if (error) throw new Error(`The sources have not been clustered again. ${error}`);
  say("The sources have been clustered again, with your answers.");
}

start().catch(complain);
