// Where the page gets its data: from its server, or from the report that holds it.

const PAGE_SIZE = 50;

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
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
}

class Report {
  canWrite = false;

  constructor(content) {
    const key = (...ends) => JSON.stringify(identifiers(ends));
    this.content = content;
    this.cases = new Map(content.cases.map((own) => [key(...own.ends), own]));
    this.profiles = new Map(content.entities.map(({ profile }) => [key(profile.entity), profile]));
  }

  // What the report leaves out is undefined.
  async get(name, query = {}) {
    if (name === "case") return this.cases.get(JSON.stringify(query));
    if (name === "profile") return this.profiles.get(JSON.stringify(query));
    if (name === "search") return this.#search(query.text);
    if (name !== "list") return this.content[name];
    const { items, length } = this.content.lists[query.name];
    return { items: items.slice(query.start, query.start + PAGE_SIZE), length };
  }

  // The order is the server's: the identifier, equal names, names that start so, other names, values.
  #search(typed) {
    const phrase = folded(typed);
    const hasAll = (own) => phrase.split(" ").every((word) => own.includes(word));
    this.searched ??= this.content.entities.map(({ hit, profile, name }) => {
      const values = profile.record.flatMap((cell) => cell.values.filter((value) => !value.entity));
      const all = [hit.entity.label, hit.entity.identifier, ...values.map((value) => value.pieces[0])];
      return { hit, names: name ? [name, folded(hit.entity.label)] : [], all: folded(all.join(" ")) };
    });
    const ranks = [
      ({ hit }) => hit.entity.identifier === typed.trim(),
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
