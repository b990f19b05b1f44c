// The address holds the filters and the page. The form only writes to it, and all that is shown is read from it.
const PAGE = 20;
// What a filter offers depends only on those before it.
const FILTERS = ["benchmark", "metric", "tag", "level", "model", "verdict", "other", "change"];
const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");

function addressed() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries([...FILTERS, "search", "page"].map((key) => [key, given.get(key) ?? ""]));
}

function start(replies) {
  let typing = false;
  let current = {};
  const lacks = (offered, value) => value && !offered.some(([each]) => each === value);

  function go(state, replace = false) {
    const given = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
    history[replace ? "replaceState" : "pushState"](null, "", `#${given}`);
    show();
  }

  function choose({ target: { id, value } }) {
    const state = { ...addressed(), [id]: value, page: "" };
    let offered = replies.choices(state);
    for (const key of FILTERS) {
      if (!lacks(offered[key], state[key])) continue;
      state[key] = "";
      offered = replies.choices(state);
    }
    // Back undoes a whole search, and not one letter of it.
    go(state, typing && id === "search");
    typing = id === "search";
  }

  // Returns the filters whose values the page does not have.
  function fill(state) {
    const offered = replies.choices(state);
    for (const key of FILTERS) {
      const select = byId(key);
      select.length = 1;
      for (const [value, label] of offered[key]) select.add(new Option(label, value));
      Object.assign(select, { value: state[key], disabled: !offered[key].length });
    }
    if (byId("search").value !== state.search) byId("search").value = state.search;
    return FILTERS.filter((key) => lacks(offered[key], state[key]));
  }

  function tally(found) {
    const [higher, lower, same] = ["higher", "lower", "same"].map((key) => found.filter(({ moved }) => CHANGES[key][1](moved)).length);
    const unscored = found.length - higher - lower - same;
    const rest = unscored ? ` In ${number(unscored)}, one of the two has no score.` : "";
    return `The first model's score is higher in ${number(higher)} replies, lower in ${number(lower)} and the same in ${number(same)}.${rest}`;
  }

  function show() {
    typing = false;
    const { page: wanted, ...state } = addressed();
    const key = JSON.stringify(state);
    if (current.key !== key) {
      const unknown = fill(state);
      current = { key, unknown, ...(unknown.length ? { found: [] } : replies.select(state)) };
    }
    const { found, unknown, scoreOf } = current;
    const last = Math.max(1, Math.ceil(found.length / PAGE));
    current.page = Math.min(Math.max(parseInt(wanted, 10) || 1, 1), last);
    const first = (current.page - 1) * PAGE;
    const shown = found.slice(first, first + PAGE);
    document.querySelector("main").replaceChildren(...shown.map((each) => card(replies, each, state.metric && scoreOf)));
    for (const prompt of document.querySelectorAll(".prompt")) prompt.scrollTop = prompt.scrollHeight; // The question is at the end.
    const missing = unknown.map((each) => `the ${each} ${state[each]}`).join(" and ");
    const none = missing ? `The address asks for ${missing}, which this page does not have.` : "No reply fits.";
    byId("count").textContent = shown.length ? `${number(first + 1)} to ${number(first + shown.length)} of ${number(found.length)} replies` : none;
    byId("tally").textContent = state.other && found.length ? tally(found) : "";
    byId("previous").disabled = current.page === 1;
    byId("next").disabled = current.page === last;
  }

  function turn(pages) {
    const page = current.page + pages;
    go({ ...addressed(), page: page > 1 ? String(page) : "" });
    window.scrollTo(0, 0);
  }

  document.querySelector("form").addEventListener("input", choose);
  document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
  byId("previous").addEventListener("click", () => turn(-1));
  byId("next").addEventListener("click", () => turn(1));
  window.addEventListener("popstate", show);
  show();
}

unpack(byId("data").textContent)
  .then((data) => start(new Replies(data)))
  .catch((error) => (byId("count").textContent = `The data could not be read: ${error}`));
