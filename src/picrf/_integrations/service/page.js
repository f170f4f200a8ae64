// Whatever comes from a note or a model enters the page as a text node, never as markup.

const HUES = [12, 210, 140, 275, 45, 180, 325, 85];
const TYPING_PAUSE_MS = 200;

const byId = (id) => document.getElementById(id);

let types = [];
// The note on show, its entities, the chosen one's index, and a promise of their explanations.
let shown = { text: "", entities: [] };
let latestRequest = 0;
let pause;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function tinted(made, type) {
  const index = types.indexOf(type);
  made.style.setProperty("--hue", HUES[index] ?? (index * 137) % 360);
  return made;
}

function report(problem) {
  byId("problem").textContent = problem?.message ?? "";
  byId("problem").hidden = !problem;
}

async function ask(path, body) {
  const token = byId("token").value.trim();
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The service does not answer. Is picrf serve still running?");
  });
  byId("unlock").hidden = response.status !== 401;
  if (response.status === 401) throw token ? new Error("That token is wrong.") : null;
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The service failed with status ${response.status}.`);
}

async function describeModel() {
  const model = await ask("model");
  types = model.types;
  byId("model").textContent = `${model.options.model_type} CRF · ${model.options.features} features`;
}

async function tagNote() {
  const request = ++latestRequest;
  const text = byId("note").value;
  let result = { text: "", entities: [] };
  let problem;
  try {
    if (!types.length) await describeModel();
    result = { text, ...(await ask("tag", { text })) };
  } catch (error) {
    problem = error;
  }
  if (request !== latestRequest) return;
  shown = result;
  report(problem);
  drawNote();
}

function drawNote() {
  const least = byId("threshold").valueAsNumber;
  // Offsets count code points, and JavaScript's own indices count an emoji as two.
  const characters = Array.from(shown.text);
  const counts = new Map(types.map((type) => [type, 0]));
  const note = new DocumentFragment();
  let done = 0;
  shown.entities.forEach((entity, index) => {
    if (entity.confidence < least) return;
    const quote = characters.slice(entity.start, entity.end).join("");
    note.append(characters.slice(done, entity.start).join(""), mark(entity, index, quote));
    counts.set(entity.label, counts.get(entity.label) + 1);
    done = entity.end;
  });
  if (done < characters.length) note.append(characters.slice(done).join(""));

  const marked = note.childElementCount;
  byId("tagged").replaceChildren(note);
  byId("least").value = least.toFixed(2);
  byId("count").textContent = shown.text && `${marked} of ${shown.entities.length}`;
  byId("legend").replaceChildren(
    ...Array.from(counts, ([type, count]) =>
      tinted(element("span", "key", type, element("b", "", count)), type),
    ),
  );
  if (!(shown.entities[shown.chosen]?.confidence >= least)) {
    shown.chosen = undefined;
    byId("explanation").replaceChildren();
  }
}

function mark(entity, index, quote) {
  const made = tinted(element("mark", "", quote), entity.label);
  made.dataset.label = [entity.label, ...Object.values(entity.attributes)].join(" · ");
  made.title = `confidence ${entity.confidence.toFixed(2)}`;
  made.tabIndex = 0;
  made.setAttribute("role", "button");
  made.setAttribute("aria-pressed", index === shown.chosen);
  made.onclick = () => choose(made, index);
  made.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(made, index);
  };
  return made;
}

async function choose(made, index) {
  const note = shown;
  byId("tagged").querySelector('[aria-pressed="true"]')?.setAttribute("aria-pressed", false);
  made.setAttribute("aria-pressed", true);
  note.chosen = index;
  try {
    const reasons = await (note.reasons ??= ask("_explain", { text: note.text }));
    if (note !== shown || note.chosen !== index) return;
    report();
    drawExplanation(note.entities[index], reasons[index]);
  } catch (error) {
    note.reasons = undefined;
    report(error);
  }
}

function drawExplanation(entity, { features, others, precursor, precursorScore }) {
  const rest = others.reduce((sum, pull) => sum + pull, 0);
  const pulls = others.length ? [...features, [`${others.length} weaker features`, rest]] : features;
  const largest = Math.max(...pulls.map(([, pull]) => Math.abs(pull)), Math.abs(precursorScore));
  const row = ([name, pull]) => {
    const meter = element("div", pull < 0 ? "meter against" : "meter");
    meter.style.setProperty("--share", `${(100 * Math.abs(pull)) / largest}%`);
    const number = `${pull < 0 ? "−" : "+"}${Math.abs(pull).toFixed(2)}`;
    return element("div", "row", element("span", "", name), meter, element("span", "number", number));
  };
  const facts = [
    `confidence ${entity.confidence.toFixed(2)}`,
    `characters ${entity.start}–${entity.end}`,
    ...Object.entries(entity.attributes).map(([name, value]) => `${name} ${value}`),
  ];
  const before = precursor === null ? "No entity comes before it in its sequence." : `after ${precursor}`;
  byId("explanation").replaceChildren(
    element("p", "quote", entity.text),
    element(
      "p",
      "facts",
      tinted(element("span", "key", entity.label), entity.label),
      ...facts.map((fact) => element("span", "soft", fact)),
    ),
    element("h3", "", "The entity before it"),
    precursorScore === null ? element("p", "facts", before) : row([before, precursorScore]),
    element("h3", "", "Its strongest features"),
    ...pulls.map(row),
    element("p", "hint", "A score above zero speaks for this entity, against there being none here."),
  );
  byId("explanation").scrollIntoView({ block: "nearest" });
}

byId("note").oninput = () => {
  clearTimeout(pause);
  pause = setTimeout(tagNote, TYPING_PAUSE_MS);
};
byId("threshold").oninput = drawNote;
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  tagNote();
};
tagNote();
