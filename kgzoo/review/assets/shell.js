// What the pages on links and on clusters share: moving between views, saving, learning and the keys.
// Each has its own VIEWS, firstView, showHeader, undo and afterLesson.

const TYPING_PAUSE = 120;
const POLLING_PAUSE = 500;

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
  scrollTo(0, 0);
  setBusy(false);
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

async function learn() {
  await source.post("learn").then(awaitLesson).catch(complain);
}

async function awaitLesson() {
  isLearning = true;
  showHeader();
  say("The model is learning. That takes about as long as the first run did, and you can go on meanwhile.");
  let state;
  try {
    while ((state = await source.get("learning")).is_running) await new Promise((wake) => setTimeout(wake, POLLING_PAUSE));
  } finally {
    isLearning = false;
  }
  progress = await source.get("progress");
  await afterLesson(state.error);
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
