// Moving between the views, and answering.

const TYPING_PAUSE = 120;
const POLLING_PAUSE = 500;
const DOUBTFUL_LISTS = ["least sure", "under"];
const QUESTIONS = address({ view: "questions" });
const VIEWS = { questions: questionsView, pair: pairView, entity: entityView, list: listView, search: searchView, overview: overviewView };

let source;
let progress;
let currentTab;
let latestShowing = 0;
let isLearning = false;

// While the page is busy nothing can be answered, so that no key falls on a pair that was not seen.
const setBusy = (isBusy) => byId("view").setAttribute("aria-busy", isBusy);
const isBusy = () => byId("view").getAttribute("aria-busy") === "true";
const say = (...message) => fill("message", ...message);
const complain = (error) => say(make("span", { class: "error" }, error.message));

function go(to, { replace = false } = {}) {
  if (to !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", to);
  return show();
}

async function show() {
  const showing = ++latestShowing;
  const place = here();
  setBusy(true);
  let page;
  try {
    progress = await source.get("progress");
    page = await (VIEWS[place.view] ?? (source.canWrite ? questionsView : overviewView))(place);
  } catch (error) {
    page = { view: make("p", { class: "notice error" }, error.message) };
  }
  if (showing !== latestShowing) return;
  if (progress) showHeader(page.tab ?? null);
  fill("view", page.view);
  fill("actions", page.actions ?? [], source.canWrite && page.canUndo && button("Undo", "u", undo));
  if (place.view !== "search" || document.activeElement !== byId("search")) {
    byId("search").value = place.text ?? "";
    byId(place.view === "search" ? "search" : "view").focus({ preventScroll: true });
  }
  scrollTo(0, 0);
  setBusy(false);
}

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
  const advice = progress.unlearned && source.canWrite ? "Let the model learn from your answers, and it may have new ones." : ["You can still look at ", leastSure, "."];
  return { tab: "questions", canUndo: true, view: [make("h1", {}, "No question is left"), make("p", {}, advice)] };
}

async function pairView({ left, right, list, at }) {
  const own = await source.get("case", { left, right });
  const within = list && { list, at: Number(at), left, right };
  const steps = within && [
    within.at > 0 && button("Previous", "ArrowLeft", () => step(within, -1)),
    !(source.canWrite && list === "questions") && button("Next", "ArrowRight", () => step(within, 1)),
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
  return { tab: list === "questions" && list, canUndo: true, view: caseView(own, within), actions: [answers, steps] };
}

async function pairLeftOut(ends) {
  const profiles = present(await Promise.all(SIDES.map((side) => source.get("profile", { [side]: ends[side] }))));
  return [leftOut("the evidence on this pair"), profiles.map(profileView)];
}

const leftOut = (what) => notice(`This report leaves out ${what}. To see everything, keep a store and open it with kgzoo review.`);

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

// `change` saves something and then shows the next view.
async function saving(change) {
  if (isBusy()) return;
  setBusy(true);
  try {
    await change();
  } catch (error) {
    complain(new Error(`Not saved. ${error.message}`));
    setBusy(false);
  }
}

const pairInWords = (ends) => [make("a", { href: pairAddress(ends) }, text(ends[0].label), " and ", text(ends[1].label)), "."];

function answerPair(own, answer, within) {
  return saving(async () => {
    // Skipping an answered pair only moves on.
    if (answer !== "skip" || !["yes", "no"].includes(own.answer)) {
      await source.post("answer", { answers: [{ ...identifiers(own.ends), answer }] });
      say({ yes: "Saved yes on ", no: "Saved no on ", skip: "Skipped " }[answer] ?? "Took back the answer on ", pairInWords(own.ends));
    }
    await moveOn(within, location.hash);
  });
}

function moveOn(within, otherwise) {
  if (within?.list === "questions") return go(QUESTIONS);
  return DOUBTFUL_LISTS.includes(within?.list) ? step(within, 1) : go(otherwise);
}

function chooseInstead(rejected, chosen, within) {
  return saving(async () => {
    await source.post("answer", { answers: [{ ...identifiers(chosen), answer: "yes" }, { ...identifiers(rejected), answer: "no" }] });
    say("Saved yes on ", pairInWords(chosen));
    await moveOn(within, pairAddress(chosen));
  });
}

function undo() {
  return saving(async () => {
    const ends = await source.post("undo");
    say(ends ? ["Undid the last step on ", pairInWords(ends)] : "There is nothing to undo.");
    await (ends ? go(pairAddress(ends, { list: "questions", at: 0 })) : show());
  });
}

function saveThreshold(threshold) {
  return saving(async () => {
    await source.post("threshold", { threshold });
    say(`The threshold is now ${threshold}.`);
    await show();
  });
}

async function learn() {
  await source.post("learn").then(awaitLesson).catch(complain);
}

async function awaitLesson() {
  isLearning = true;
  showHeader();
  say("The model is learning. That takes about as long as linking did, and you can go on meanwhile.");
  let state;
  try {
    while ((state = await source.get("learning")).is_running) await new Promise((wake) => setTimeout(wake, POLLING_PAUSE));
  } finally {
    isLearning = false;
  }
  // The pair on show stays, since a key may be on its way to it.
  progress = await source.get("progress");
  if (document.querySelector("#actions .yes")) showHeader();
  else await show();
  if (state.error) throw new Error(`The model has not learned. ${state.error}`);
  const changes = make("a", { href: address({ view: "list", name: "changes" }) }, "See the changes.");
  say(changeSentence(progress.last_change), ` Questions left: ${count(progress.questions)}. `, changes);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("search")) {
    if (event.key === "Escape") byId("view").focus();
    if (event.key === "Enter" && !isBusy()) document.querySelector(".hits a")?.click();
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").select();
    byId("search").focus();
  } else if (!event.repeat && !isBusy() && !(event.target.type === "range" && event.key.startsWith("Arrow"))) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const pressed = [...document.querySelectorAll("[data-key]")].find((own) => own.dataset.key === key);
    if (pressed) event.preventDefault();
    pressed?.click();
  }
}

let typingTimer;
function onTyping() {
  clearTimeout(typingTimer);
  setBusy(true);
  typingTimer = setTimeout(() => {
    const isSearching = here().view === "search";
    go(address({ ...(isSearching && here()), view: "search", text: byId("search").value }), { replace: isSearching });
  }, TYPING_PAUSE);
}

async function start() {
  source = await openSource();
  addEventListener("hashchange", show);
  addEventListener("keydown", onKey);
  byId("search").oninput = onTyping;
  if (!source.canWrite) {
    fill("left-out", "This report is read-only. ", await source.get("left_out"));
    byId("left-out").hidden = false;
  }
  await show();
  if (source.canWrite && (await source.get("learning")).is_running) await awaitLesson();
}

start().catch(complain);
