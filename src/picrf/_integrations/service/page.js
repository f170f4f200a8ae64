// What the page shows, and what the reader's actions do. It follows drawing.js and asking.js.

const PAUSE_MS = 250;
const LONGEST_SELECTION = 200;
const NOTHING = { text: "", entities: [] };

// The note on show, with its entities and the model that found them.
let shown = NOTHING;
// The span of that note to explain, in code points.
let chosen = null;
let typing;
let selecting;

const threshold = () => byId("threshold").valueAsNumber;
const codePoints = (text) => Array.from(text).length;
const isStale = () => shown.text !== byId("note").value;

async function tagNote() {
  clearTimeout(typing);
  const text = byId("note").value;
  const answer = await ask("_mark", { text });
  if (text !== byId("note").value || !byId("busy").hidden) return; // A later request will draw.
  byId("tagged").ariaBusy = "false";
  if (isStale() || (answer && answer.model.digest !== shown.model?.digest)) {
    shown = answer ? { text, ...answer } : NOTHING;
    drawNote(shown, threshold());
    byId("explanation").replaceChildren();
  }
  if (answer && chosen) choose(chosen);
}

async function choose(span) {
  if (span && isStale()) return;
  chosen = span;
  const entity = span && byId("tagged").querySelector(`[data-start="${span.start}"][data-end="${span.end}"]`);
  byId("tagged").querySelector('[aria-pressed="true"]')?.setAttribute("aria-pressed", false);
  entity?.setAttribute("aria-pressed", true);
  if (!span) return byId("explanation").replaceChildren();

  byId("explanation").ariaBusy = "true";
  const answer = await ask("_explain", { text: shown.text, threshold: threshold(), ...span });
  byId("explanation").ariaBusy = String(!byId("busy").hidden);
  if (span !== chosen) return;
  if (answer && answer.digest !== shown.model.digest) return tagNote();
  byId("explanation").replaceChildren(...(answer?.explanations.map(explained) ?? []));
  if (answer?.summary) byId("explanation").prepend(element("p", "verdict", answer.summary));
  if (answer?.hint) byId("explanation").append(element("p", "hint", answer.hint));
  byId("explanation").parentNode.scrollTop = 0;
  // In a narrow window, the explanation may now lie over the entity.
  if (entity === document.activeElement) entity?.scrollIntoView({ block: "nearest" });
}

function chooseEntity(event) {
  const entity = event.target.closest(".entity");
  if (!entity || (event.type === "keydown" && event.key !== "Enter" && event.key !== " ")) return;
  event.preventDefault();
  choose({ start: Number(entity.dataset.start), end: Number(entity.dataset.end) });
}

function chooseSelection() {
  const selected = getSelection().rangeCount && getSelection().getRangeAt(0);
  if (!selected || !byId("tagged").contains(selected.commonAncestorContainer)) return;
  const phrase = selected.toString();
  if (!phrase.trim() || phrase.length > LONGEST_SELECTION) return;
  const before = new Range();
  before.setStart(byId("tagged"), 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const start = codePoints(before.toString());
  choose({ start, end: start + codePoints(phrase) });
}

// Asked again, it goes on to the phrase's next occurrence.
async function choosePhrase() {
  if (isStale()) return;
  const places = await ask("_find", { text: shown.text, phrase: byId("phrase").value });
  if (places) choose(places.find((place) => place.start > chosen?.start) ?? places[0]);
}

byId("note").oninput = () => {
  choose(null);
  byId("tagged").ariaBusy = "true";
  clearTimeout(typing);
  typing = setTimeout(tagNote, PAUSE_MS);
};
document.onselectionchange = () => {
  clearTimeout(selecting);
  selecting = setTimeout(chooseSelection, PAUSE_MS);
};
byId("tagged").onclick = byId("tagged").onkeydown = chooseEntity;
byId("threshold").oninput = () => drawNote(shown, threshold());
byId("threshold").onchange = () => choose(chosen);
byId("close").onclick = () => choose(null);
byId("retry").onclick = tagNote;
document.onkeydown = (event) => {
  if (event.key === "Escape" && !event.isComposing) choose(null);
};
byId("why-not").onsubmit = (event) => {
  event.preventDefault();
  choosePhrase();
};
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  if (takeToken()) tagNote();
};

// The page is served knowing this, so the first key that is typed lands in the right field.
if ("tokenNeeded" in document.body.dataset) {
  askForToken();
} else {
  byId("note").focus();
  tagNote();
}
