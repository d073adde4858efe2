// What the overviews of links and of clusters share, and the changes.
const DOWNLOADS = { xlsx: "Excel", csv: "CSV", tsv: "TSV" };

const listLink = (name, ...words) => make("a", { href: address({ view: "list", name }) }, ...words);

function warnings(all) {
  return [
    all.caveats.map((caveat) => notice(caveat)),
    progress.edited > 0 && notice(listLink("edited", plural(progress.edited, "record")), " changed after you had decided. Your decisions still hold."),
  ];
}

// `query` is added to each address, and `what` says how much a file holds.
function downloadButtons(name, query, what) {
  return Object.entries(DOWNLOADS).map(([extension, format]) =>
    make("a", { class: "button", href: `${name}.${extension}${query}`, download: "" }, `${what} as ${format}`));
}

const formulaWarning = (formula) =>
  formula && notice("A spreadsheet would take ids such as ", text(formula), " in CSV or TSV for formulas. To open the file in one, download it as Excel.");

function howItWasRead({ roles, correspondences }, headings) {
  const pairs = correspondences.map(([left, right, kind]) => tableRow(text(left), text(right), kind));
  const columns = roles.map(([name, column, role]) => tableRow(text(name), text(column), role));
  return [
    pairs.length > 0 && [make("h2", {}, "What corresponds to what"), table("pairs", [...headings, ""], pairs)],
    columns.length > 0 && [
      make("h2", {}, "What kgzoo took each column to hold"),
      table("roles", ["Source", "Column", "Holds"], columns),
      small("If one is wrong, run kgzoo again with --role COLUMN=ROLE."),
    ],
  ];
}

const changer = (cause) => (cause === "learning" ? "Learning from your answers" : "The last update");
