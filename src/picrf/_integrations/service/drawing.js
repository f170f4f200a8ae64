// Whatever comes from a note or a model enters the page as a text node, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function tinted(made, hue) {
  made.style.setProperty("--hue", hue);
  return made;
}

// Words that the style sheet writes, so that they are no part of the note.
function written(className, words) {
  const made = element("span", className);
  made.dataset.words = words;
  return made;
}

function drawNote({ text, entities, model }, threshold) {
  // Offsets count code points, and JavaScript's own indices count an emoji as two.
  const characters = Array.from(text);
  const kept = entities.filter((entity) => entity.confidence >= threshold);
  const note = new DocumentFragment();
  let done = 0;
  let section = null;
  for (const entity of kept) {
    note.append(characters.slice(done, entity.start).join(""));
    if (entity.section !== section) note.append(written("section", `§ ${entity.section ?? "no section"}`));
    note.append(marked(entity, characters.slice(entity.start, entity.end).join("")));
    ({ end: done, section } = entity);
  }
  if (done < characters.length) note.append(characters.slice(done).join(""));
  byId("tagged").replaceChildren(note);
  byId("threshold-value").value = threshold.toFixed(2);
  byId("count").textContent = text && `${kept.length} of ${entities.length}`;
  if (model) drawLegend(model, kept);
}

function marked(entity, quote) {
  const made = element(
    "span",
    "entity",
    element("mark", entity.qualifiers.join(" "), quote),
    written("label", entity.label),
    ...entity.qualifiers.map((name) => written("badge", name)),
    ...entity.remarks.map((words) => written("remark", words)),
  );
  Object.assign(made, { tabIndex: 0, role: "button", ariaPressed: "false" });
  Object.assign(made.dataset, { start: entity.start, end: entity.end });
  return tinted(made, entity.hue);
}

function drawLegend(model, entities) {
  const count = (holds) => element("b", "", entities.filter(holds).length);
  byId("model").textContent = model.name;
  byId("types").replaceChildren(
    ...model.types.map(([type, hue]) =>
      tinted(element("span", "key", type, count((entity) => entity.label === type)), hue),
    ),
  );
  byId("qualifiers").replaceChildren(
    ...Object.entries(model.key)
      .filter(([name]) => entities.some((entity) => entity.qualifiers.includes(name)))
      .map(([name, meaning]) => {
        const sample = element("span", `sample ${name}`, name);
        return element("span", "", sample, ` ${meaning}`, count((entity) => entity.qualifiers.includes(name)));
      }),
  );
}

function explained({ text, start, end, label, hue, confidence, verdict, decisions, features }) {
  const facts = [`confidence ${confidence.toFixed(2)}`, `characters ${start}–${end}`];
  const made = element(
    "article",
    "",
    element("p", "quote", text),
    element(
      "p",
      "facts",
      tinted(element("span", "key", label), hue),
      ...facts.map((fact) => element("span", "soft", fact)),
    ),
  );
  if (verdict) made.append(element("p", "verdict", verdict));
  for (const { title, reasons, total } of decisions) {
    made.append(element("h3", "", title), ...rows(reasons));
    if (total !== null) made.append(element("div", "row total", element("span", "", "in all"), number(total)));
  }
  if (features.length) {
    made.append(element("details", "", element("summary", "", "The CRF's strongest features"), ...rows(features)));
  }
  return made;
}

// Each reason is its words and its weight. A rule has no weight.
function rows(reasons) {
  const largest = Math.max(...reasons.map(([, weight]) => Math.abs(weight)));
  return reasons.map(([words, weight]) => {
    const row = element("div", "row", element("span", "", words));
    if (weight === null) return row;
    const meter = element("div", weight < 0 ? "meter against" : "meter");
    meter.style.setProperty("--share", `${(100 * Math.abs(weight)) / (largest || 1)}%`);
    row.append(meter, number(weight));
    return row;
  });
}

function number(weight) {
  return element("span", "number", `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`);
}
