// The packed replies, and which of them a choice of filters keeps.

async function unpack(encoded) {
  const packed = atob(encoded);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const distinct = (values) => [...new Set(values)];
const plain = (value) => [value, value];
const CHANGES = {
  differs: ["is different", (change) => change !== null && change !== 0],
  higher: ["is higher", (change) => change > 0],
  lower: ["is lower", (change) => change < 0],
  same: ["is the same", (change) => change === 0],
};

class Replies {
  constructor(data) {
    Object.assign(this, data);
    this.all = this.rows.by.map((_, row) => row);
    this.rowsOf = this.items.id.map(() => []);
    for (const row of this.all) this.rowsOf[this.rows.item[row]].push(row);
    this.measured = this.metrics.map(() => new Set());
    this.marks.item.forEach((item, n) => this.measured[this.marks.metric[n]].add(this.items.benchmark[item]));
  }

  text(column, row) {
    return this.texts[this.rows[column][row]];
  }

  tagsOf(item) {
    return this.items.tags[item].map((pair) => pair.map((each) => this.texts[each]));
  }

  // By filter, the [value, label] pairs that it offers, given the other filters.
  choices({ benchmark, tag, model, other }) {
    const wanted = (place) => !benchmark || this.texts[place] === benchmark;
    const tags = this.items.id.flatMap((_, item) => (wanted(this.items.benchmark[item]) ? this.tagsOf(item) : []));
    const conditions = new Map();
    for (const each of this.repliers) conditions.set(each.condition, [...(conditions.get(each.condition) ?? []), each]);
    const models = [...conditions].flatMap(([condition, seeds]) => [
      [condition, seeds[0].condition_title + (seeds.length > 1 ? ", all seeds" : "")],
      ...seeds
        .filter(({ checkpoint }) => checkpoint !== condition && (seeds.length > 1 || [model, other].includes(checkpoint)))
        .map((each) => [each.checkpoint, each.title]),
    ]);
    const levels = distinct(tags.filter(([name]) => name === tag).map(([, level]) => level));
    return {
      benchmark: this.benchmarks.map((each) => [each.name, each.title]),
      metric: this.metrics.filter((_, n) => [...this.measured[n]].some(wanted)).map((each) => [each.name, each.title]),
      tag: distinct(tags.map(([name]) => name)).map(plain),
      level: levels.sort(new Intl.Collator("en", { numeric: true }).compare).map(plain),
      model: models,
      verdict: distinct(this.rows.verdict).map((place) => plain(this.texts[place])),
      other: model ? models : [],
      change: model && other ? Object.entries(CHANGES).map(([value, [label]]) => [value, label]) : [],
    };
  }

  // A reply's score, or with a metric its item's. Undefined if the metric does not rest on the reply.
  scorer(metric) {
    const { rows, marks } = this;
    if (!metric) return (row) => rows.score[row];
    const place = this.metrics.findIndex((each) => each.name === metric);
    const found = this.repliers.map(() => new Map());
    marks.metric.forEach((each, n) => each === place && found[marks.by[n]].set(marks.item[n], marks.score[n]));
    return (row) => (rows.way[row] === this.metrics[place].way ? found[rows.by[row]].get(rows.item[row]) : undefined);
  }

  named(name) {
    return this.repliers.map((each) => !name || [each.checkpoint, each.condition].includes(name));
  }

  // The other's reply to the same item and trial: of the same seed and in the same mode, or else as it has one.
  partners(other, scoreOf) {
    const { rows, repliers } = this;
    const theirs = this.named(other);
    const found = this.rowsOf.map((own) => own.filter((row) => theirs[rows.by[row]] && scoreOf(row) !== undefined));
    return (row) => {
      const trials = found[rows.item[row]].filter((each) => rows.trial[each] === rows.trial[row]);
      const fit = (each) => 2 * (rows.mode[each] === rows.mode[row]) + (repliers[rows.by[each]].seed === repliers[rows.by[row]].seed);
      return trials.reduce((best, each) => (fit(each) > fit(best) ? each : best), trials[0]);
    };
  }

  finder(search) {
    const sought = search.trim().toLowerCase();
    if (!sought) return () => true;
    const hits = (this.lowered ??= this.texts.map((each) => each.toLowerCase())).map((each) => each.includes(sought));
    const inPrompt = this.prompts.map((lines) => lines.some((line) => hits[line]));
    const { item, response, reasoning, prompt } = this.rows;
    return (row) => hits[this.items.id[item[row]]] || hits[response[row]] || hits[reasoning[row]] || inPrompt[prompt[row]];
  }

  select({ benchmark, metric, tag, level, model, verdict, other, change, search }) {
    const { rows } = this;
    const [ours, scoreOf, holds] = [this.named(model), this.scorer(metric), this.finder(search)];
    const tagged = (item) => this.tagsOf(item).some(([name, value]) => name === tag && (!level || value === level));
    const items = this.items.benchmark.map((place, item) => (!benchmark || this.texts[place] === benchmark) && (!tag || tagged(item)));
    const partnerOf = other ? this.partners(other, scoreOf) : () => undefined;
    const changeOf = (row, partner) => (scoreOf(row) === null || scoreOf(partner) === null ? null : scoreOf(row) - scoreOf(partner));
    const found = [];
    for (const row of this.all) {
      if (!items[rows.item[row]] || !ours[rows.by[row]] || scoreOf(row) === undefined) continue;
      if (verdict && this.text("verdict", row) !== verdict) continue;
      const partner = partnerOf(row);
      if (other && partner === undefined) continue;
      const moved = other ? changeOf(row, partner) : null;
      if ((holds(row) || (other && holds(partner))) && (!change || CHANGES[change][1](moved))) found.push({ row, partner, moved });
    }
    return { found, scoreOf };
  }
}
