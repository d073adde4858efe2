// What the pages on links and on clusters share: moving between views, saving, learning and the keys.
// Each has its own VIEWS, firstView, showHeader, afterUndo and changeSentence.

const TYPING_PAUSE = 120;
const POLLING_PAUSE = 500;
const WATCHING_PAUSE = 1500;

let source;
let progress;
let currentTab;
let latestShowing = 0;
let isLearning = false;
let isEnterWaiting = false;
let knownGeneration;
// The address of the very pair or cluster on show, where the page's own only says "the next".
let pinned;
// By an entry of the browser's history: how far it was scrolled, and which boxes were ticked.
const memory = new Map();

// While the page is busy nothing can be answered, so that no key falls on a pair that was not seen.
const setBusy = (isBusy) => byId("view").setAttribute("aria-busy", isBusy);
const isBusy = () => byId("view").getAttribute("aria-busy") === "true";
const say = (...message) => fill("message", ...message);
const complain = (error) => say(make("span", { class: "error" }, error.message));

function go(to, { replace = false } = {}) {
  if (to !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", to);
  return show();
}

async function show({ isReturning = false } = {}) {
  const showing = ++latestShowing;
  const place = here();
  setBusy(true);
  let page;
  try {
    progress = await source.get("progress");
    page = await (VIEWS[place.view] ?? firstView)(place);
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
  pinned = page.pin;
  if (!history.state) history.replaceState({ entry: `${performance.timeOrigin} ${showing}` }, "");
  const { scroll = 0, ticked = [] } = (isReturning && memory.get(history.state.entry)) || {};
  for (const box of boxes()) box.checked = ticked.includes(box.value);
  scrollTo(0, scroll);
  setBusy(false);
  remember();
  if (isEnterWaiting) openFirstHit();
}

const boxes = () => [...document.querySelectorAll("#view input[type=checkbox]")];

function remember() {
  if (isBusy() || !history.state) return;
  memory.set(history.state.entry, { scroll: scrollY, ticked: boxes().filter((box) => box.checked).map((box) => box.value) });
}

// What was on show stays on show, since a key may be on its way to it.
const showAgain = () => go(pinned ?? location.hash, { replace: true });

function openFirstHit() {
  isEnterWaiting = isBusy();
  if (!isEnterWaiting) document.querySelector(".hits a")?.click();
}

// `change` saves something and then shows the next view.
async function saving(change) {
  if (isBusy()) return;
  setBusy(true);
  try {
    await change();
  } catch (error) {
    if (error.status === 409) await showAgain();
    complain(new Error(`Not saved. ${error.message}`));
    setBusy(false);
  }
}

function undo() {
  return saving(async () => {
    const ends = await source.post("undo");
    const [message, next] = ends ? afterUndo(ends) : ["There is nothing to undo.", location.hash];
    const { is_running, error } = await source.get("learning");
    say(message, ends && is_running && " kgzoo is learning again without it, since it had taught other records too.");
    if (ends && error && !is_running) complain(new Error(`The step is undone, but kgzoo has not learned again without it. ${error}`));
    await go(next);
    knownGeneration = progress.generation;
  });
}

async function learn() {
  await source.post("learn").then(awaitLesson).catch(complain);
}

const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

async function awaitLesson() {
  if (isLearning) return;
  isLearning = true;
  showHeader();
  say("kgzoo is learning from your answers. That takes about as long as the first run did, and you can go on meanwhile.");
  let state;
  try {
    while ((state = await source.get("learning")).is_running || isBusy()) await pause(POLLING_PAUSE);
  } finally {
    isLearning = false;
  }
  await showAgain();
  if (state.error) throw new Error(`kgzoo has not learned, and your answers are still saved. ${state.error}`);
  announceChanges();
}

function announceChanges() {
  knownGeneration = progress.generation;
  say(progress.last_change && changeSentence(progress.last_change), ` Left to check: ${count(progress.questions)}. `, listLink("changes", "See the changes."));
}

// Another program may update the store, and another window may let it learn.
async function watch() {
  knownGeneration = progress?.generation;
  for (;;) {
    const state = await source.get("learning").catch(() => null);
    if (state?.is_running) await awaitLesson().catch(complain);
    else if (state && state.generation > knownGeneration && !isLearning && !isBusy()) {
      await showAgain();
      announceChanges();
    }
    await pause(WATCHING_PAUSE);
  }
}

// A double click's second half would fall on the next question.
function onClick(event) {
  if (event.detail > 1 && event.target.closest("button:not([data-key^=Arrow])")) event.stopPropagation();
  remember();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("search")) {
    if (event.key === "Escape") byId("view").focus();
    if (event.key === "Enter") openFirstHit();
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
  latestShowing++; // An answer to fewer letters is not shown.
  typingTimer = setTimeout(() => {
    const isSearching = here().view === "search";
    go(address({ ...(isSearching && here()), view: "search", text: byId("search").value }), { replace: isSearching });
  }, TYPING_PAUSE);
}

async function start() {
  source = await openSource();
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => show({ isReturning: true }));
  addEventListener("scroll", remember);
  addEventListener("click", onClick, true);
  addEventListener("change", remember);
  addEventListener("keydown", onKey);
  byId("search").oninput = onTyping;
  if (!source.canWrite) {
    fill("left-out", "This report is read-only. ", await source.get("left_out"));
    byId("left-out").hidden = false;
  }
  await show();
  if (source.canWrite) await watch();
}
