// Draws the table a page at a time, so that it stays quick however many studies there are.
const PAGE = 100;
const rows = JSON.parse(document.getElementById("rows").textContent);
const texts = rows.map((row) => [...row.slice(0, 5), ...row.at(-1)].join(" ").toLowerCase());
const [body, search, more, count] = ["studies", "search", "more", "count"].map((id) => document.getElementById(id));
let found = rows;

function addRow([id, cohort, subject, status, review, score, edv, esv, ef, mass, reasons]) {
  const row = body.insertRow();
  const cell = (text, className = "") => Object.assign(row.insertCell(), { textContent: text ?? "", className });
  const link = Object.assign(document.createElement("a"), { href: `studies/${id}/index.html`, textContent: subject });
  row.insertCell().append(link);
  cell(cohort);
  cell(status, status);
  cell(review);
  cell(score?.toFixed(2), "number");
  for (const value of [edv, esv, ef, mass]) cell(value?.toFixed(1), "number");
  cell(reasons.join(", "));
}

function showMore() {
  found.slice(body.rows.length, body.rows.length + PAGE).forEach(addRow);
  more.hidden = body.rows.length >= found.length;
  count.textContent = `${found.length} of ${rows.length}`;
}

search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/);
  found = rows.filter((_, index) => words.every((word) => texts[index].includes(word)));
  body.replaceChildren();
  showMore();
});
more.addEventListener("click", showMore);
showMore();
