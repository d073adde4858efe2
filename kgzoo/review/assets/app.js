// The page on links: its views, and answering.

const DOUBTFUL_LISTS = ["least sure", "under"];
const QUESTIONS = address({ view: "questions" });
const AUDIT = address({ view: "audit" });
const VIEWS = { questions: questionsView, audit: auditView, pair: pairView, entity: entityView, list: listView, search: searchView, overview: overviewView };

const entityAddress = (entity) => address({ view: "entity", ...identifiers([entity]) });
const firstView = () => (source.canWrite ? questionsView() : overviewView());

function showHeader(current = currentTab) {
  currentTab = current;
  const tabs = { questions: `Questions (${count(progress.questions)})`, list: "Lists", overview: "Overview" };
  fill("tabs", Object.entries(tabs).map(([view, title]) =>
    make("a", { href: address({ view }), "aria-current": view === current && "page" }, title)));
  const label = isLearning ? "Learning…" : `Learn from ${progress.unlearned ? plural(progress.unlearned, "new answer") : "answers"}`;
  const learnButton = filled(button(label, "l", learn), { disabled: isLearning || !(progress.unlearned || progress.answers) }, []);
  fill("progress", make("span", { class: "muted" }, `${plural(progress.answers, "answer")} saved`), source.canWrite && learnButton);
  document.title = `kgzoo: ${progress.sources.left} and ${progress.sources.right}`;
}

async function itemAt(name, start) {
  return (await source.get("list", { name, start })).items[0];
}

async function questionsView() {
  const first = await itemAt("questions", 0);
  if (first) return pairView({ ...identifiers(first.ends), list: "questions", at: 0 });
  const leastSure = make("a", { href: address({ view: "list", name: "least sure" }) }, "the least sure links");
  const advice = progress.unlearned && source.canWrite ? "Let kgzoo learn from your answers, and it may have new ones." : ["You can still look at ", leastSure, "."];
  return { tab: "questions", canUndo: true, view: [make("h1", {}, "No question is left"), make("p", {}, advice)] };
}

async function auditView() {
  const first = await itemAt("audit", 0);
  return first ? pairView({ ...identifiers(first.ends), list: "audit", at: 0 }) : { ...(await overviewView()), canUndo: true };
}

async function pairView({ left, right, list, at }) {
  const own = await source.get("case", { left, right });
  const within = list && { list, at: Number(at), left, right };
  const steps = within && [
    within.at > 0 && button("Previous", "ArrowLeft", () => step(within, -1)),
    !(source.canWrite && ["questions", "audit"].includes(list)) && button("Next", "ArrowRight", () => step(within, 1)),
  ];
  if (!own) return { view: await pairLeftOut({ left, right }), actions: steps };
  const give = (answer) => () => answerPair(own, answer, within);
  const answers = source.canWrite && [
    button("Yes, the same", "y", give("yes"), "yes"),
    button("No, different", "n", give("no"), "no"),
    button("Skip", "s", give("skip")),
    own.answer && button("Take my answer back", "x", give(null)),
    button("Find another", "f", () => go(address({ view: "search", left }))),
  ];
  const pin = pairAddress(own.ends, within ? { list, at } : {});
  return { tab: list === "questions" && list, pin, canUndo: true, view: caseView(own, within), actions: [answers, steps] };
}

async function pairLeftOut(ends) {
  const profiles = present(await Promise.all(SIDES.map((side) => source.get("profile", { [side]: ends[side] }))));
  return [leftOut("the evidence on this pair"), profiles.map(profileView)];
}


async function entityView(place) {
  const side = SIDES.find((own) => own in place);
  const profile = await source.get("profile", { [side]: place[side] });
  const find = button("Find its partner", "f", () => go(address({ view: "search", [side]: place[side] })));
  return { view: profile ? profileView(profile) : leftOut("this entity"), actions: [source.canWrite && find] };
}

// An answered pair may have left its list, and then the next one has taken its place.
async function step({ list, at, left, right }, direction) {
  const isThisPair = (item) => item?.ends[0].identifier === left && item.ends[1].identifier === right;
  const next = direction > 0 && !isThisPair(await itemAt(list, at)) ? at : at + direction;
  const item = await itemAt(list, next);
  await go(item ? pairAddress(item.ends, { list, at: next }) : address({ view: "list", name: list }));
}

const answerOn = (ends, answer) => ({ ...identifiers(ends), answer, versions: ends.map((end) => end.version) });
const replacedInWords = (pairs) => pairs.map((ends) => [" That replaced your yes on ", pairInWords(ends), "."]);

function answerPair(own, answer, within) {
  return saving(async () => {
    // Skipping an answered pair only moves on.
    if (answer !== "skip" || !["yes", "no"].includes(own.answer)) {
      const replaced = await source.post("answer", { answers: [answerOn(own.ends, answer)] });
      const before = answer && ["yes", "no"].includes(own.answer) && own.answer !== answer && ` That replaced your ${own.answer}.`;
      const done = { yes: "Saved yes on ", no: "Saved no on ", skip: "Skipped " }[answer] ?? "Took back the answer on ";
      say(done, pairInWords(own.ends), ".", before, replacedInWords(replaced));
    }
    await moveOn(within, location.hash);
  });
}

function moveOn(within, otherwise) {
  if (within?.list === "questions") return go(QUESTIONS);
  if (within?.list === "audit") return go(AUDIT);
  return DOUBTFUL_LISTS.includes(within?.list) ? step(within, 1) : go(otherwise);
}

function chooseInstead(rejected, chosen, within) {
  return saving(async () => {
    const replaced = await source.post("answer", { answers: [answerOn(chosen, "yes"), answerOn(rejected.ends, "no")] });
    say("Saved yes on ", pairInWords(chosen), ", and no on ", pairInWords(rejected.ends), ".",
      replacedInWords(rejected.answer === "yes" ? [rejected.ends, ...replaced] : replaced));
    await moveOn(within, pairAddress(chosen));
  });
}

const afterUndo = (ends) => [["Undid the last step on ", pairInWords(ends), "."], pairAddress(ends, { list: "questions", at: 0 })];

function startAudit(threshold) {
  return saving(async () => {
    await source.post("audit", { threshold });
    await go(AUDIT);
  });
}

function saveThreshold(threshold) {
  return saving(async () => {
    await source.post("threshold", { threshold });
    say(`The threshold is now ${threshold}.`);
    await show();
  });
}

start().catch(complain);
