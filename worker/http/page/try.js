// A post reaches the page only as text nodes, never as markup.

const MILLISECONDS_AFTER_TYPING = 250;
const TASKS = { attributes: "Attributes", aggression: "Aggression", offense: "Offense" };
const CLASSES = {
  NAG: "none", CAG: "covert", OAG: "overt",
  NOT: "none", UNT: "untargeted", IND: "at a person", GRP: "at a group", OTH: "at another target",
};
const HARMLESS = ["NAG", "NOT"];

const byId = (id) => document.getElementById(id);
const inWords = (name) => CLASSES[name] ?? name.replaceAll("_", " ");
let timer, latest;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function marked(text, spans) {
  const points = Array.from(text); // Spans count code points, and a string's own indexes count UTF-16 units.
  const slice = (start, end) => points.slice(start, end).join("");
  const pieces = document.createDocumentFragment();
  let done = 0;
  for (const { start, end, score } of spans) {
    pieces.append(slice(done, start), element("mark", { title: score.toFixed(2) }, slice(start, end)));
    done = end;
  }
  pieces.append(slice(done));
  return pieces;
}

function bar([name, value]) {
  const className = HARMLESS.includes(name) ? "harmless" : value >= 0.5 ? "high" : "low";
  const meter = element("meter", { value, className });
  return element("label", { className: "score" }, inWords(name), meter, element("span", {}, value.toFixed(2)));
}

function panel(task, answer) {
  const rows = answer
    ? Object.entries(answer.scores ?? answer).map(bar)
    : [element("p", { className: "note" }, "This bundle was not trained on it.")];
  return element("div", { id: task }, element("h2", {}, TASKS[task]), ...rows);
}

function grounds({ status, language, reasons }) {
  if (status === "empty") return "There is nothing to score.";
  const name = new Intl.DisplayNames("en", { type: "language" }).of(language);
  if (reasons.length) return `for ${reasons.map(inWords).join(", ")} · ${name}`;
  return status === "ok" ? name : `It seems to be in ${name}, and only English and Hindi are scored.`;
}

function show(text, verdict) {
  byId("result").dataset.action = verdict.action ?? "none";
  byId("action").textContent = verdict.action ?? "not scored";
  byId("reasons").textContent = grounds(verdict);
  byId("marked").replaceChildren(marked(text, verdict.spans ?? []));
  const tasks = verdict.status === "ok" ? Object.keys(TASKS) : [];
  byId("scores").replaceChildren(...tasks.map((task) => panel(task, verdict[task])));
  byId("json").textContent = JSON.stringify(verdict, null, 2);
}

async function verdictOn(text, signal) {
  const key = byId("key")?.value.trim();
  if (key !== undefined && !/^[!-~]+$/.test(key)) throw new Error("Enter this server's API key.");
  const headers = { "Content-Type": "application/json", ...(key && { "X-API-Key": key }) };
  const request = { method: "POST", headers, body: JSON.stringify({ text }), signal };
  const response = await fetch(`v1/classify?explain=${byId("form").dataset.explains}`, request).catch(() => {
    throw new Error("The server did not answer. Check that it is running.");
  });
  if (response.status === 401) throw new Error("That is not this server's API key.");
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({})); // A proxy's error is not JSON.
  throw new Error(error ?? `The server answered ${response.status}.`);
}

async function score() {
  clearTimeout(timer);
  latest?.abort(); // Or a slow answer could replace a newer one.
  const { signal } = (latest = new AbortController());
  const text = byId("text").value;
  let problem = "";
  try {
    if (text) show(text, await verdictOn(text, signal));
  } catch (error) {
    problem = error.message;
  }
  if (signal.aborted) return;
  Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
  byId("result").hidden = !text || Boolean(problem);
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  score();
});
byId("form").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(score, MILLISECONDS_AFTER_TYPING);
});
