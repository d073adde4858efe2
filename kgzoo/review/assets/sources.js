// Where the page gets its data: from its server, or from the report that holds it.

const PAGE_SIZE = 50;

const keyOf = (...ends) => JSON.stringify(ends.map((end) => [end.side, end.identifier]));

class Server {
  canWrite = true;

  get(name, query = {}) {
    return this.#ask(`${name}?${new URLSearchParams(query)}`);
  }

  post(name, body = {}) {
    const headers = { "Content-Type": "application/json" };
    return this.#ask(name, { method: "POST", headers, body: JSON.stringify(body) });
  }

  async #ask(path, options) {
    const response = await fetch(path, options).catch(() => {
      throw new Error("kgzoo review is not running any more. Start it again: your earlier answers are saved.");
    });
    if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
    return response.json();
  }
}

class Report {
  canWrite = false;

  constructor(content) {
    this.content = content;
    this.cases = new Map(content.cases.map((own) => [keyOf(...own.ends), own]));
    this.profiles = new Map(content.entities.map(({ hit, profile }) => [keyOf(hit.entity), profile]));
    this.clusters = new Map(content.clusters?.flatMap((own) => own.members.map(({ entity }) => [keyOf(entity), own])));
  }

  // What the report leaves out is undefined.
  async get(name, query = {}) {
    const ends = Object.entries(query).map(([side, identifier]) => ({ side, identifier }));
    const member = (prefix = "") => ({ side: query[`${prefix}source`], identifier: query[`${prefix}id`] });
    if (name === "case") return this.cases.get(keyOf(...ends));
    if (name === "profile") return this.profiles.get(keyOf(...ends));
    if (name === "comparison") return this.cases.get(keyOf(member(), member("other_")));
    if (name === "cluster") return this.clusters.get(keyOf(member()));
    if (name === "search") return this.#search(query.text);
    if (name !== "list") return this.content[name];
    const { items, length } = this.content.lists[query.name];
    return { items: items.slice(query.start, query.start + PAGE_SIZE), length };
  }

  // The order is the server's: the identifier, equal names, names that start so, other names, values.
  #search(typed) {
    const phrase = folded(typed);
    const hasAll = (own) => phrase.split(" ").every((word) => own.includes(word));
    // Letters such as ł are there both as they are written and as the server spells them.
    this.searched ??= this.content.entities.map(({ hit, profile, name, text: words }) => {
      const record = profile?.record ?? this.clusters.get(keyOf(hit.entity)).members.find(({ entity }) => keyOf(entity) === keyOf(hit.entity)).record;
      const values = record.flatMap((cell) => cell.values.filter((value) => !value.entity));
      const all = [hit.entity.label, hit.entity.identifier, words, ...values.map((value) => value.pieces.join(""))];
      return { hit, names: name ? [name, folded(hit.entity.label)] : [], all: folded(all.join(" ")) };
    });
    const ranks = [
      ({ hit }) => hit.entity.identifier === typed.trim() || `${hit.cluster}` === phrase.replace("cluster ", ""),
      ({ names }) => names.includes(phrase),
      ({ names }) => names.some((name) => name.startsWith(phrase)),
      ({ names }) => names.some(hasAll),
      ({ all }) => hasAll(all),
    ];
    const found = ranks.slice(0, phrase ? undefined : 1).flatMap((fits) => this.searched.filter(fits));
    return [...new Set(found)].slice(0, PAGE_SIZE).map(({ hit }) => hit);
  }
}

function folded(original) {
  const plain = original.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").normalize("NFC");
  return (plain.match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).join(" ");
}

async function openSource() {
  const packed = atob(byId("content").textContent);
  if (!packed) return new Server();
  const bytes = new Uint8Array(packed.length).map((_, place) => packed.charCodeAt(place));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Report(await new Response(unpacked).json());
}
