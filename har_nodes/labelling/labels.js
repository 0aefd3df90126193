// The recording's rows of labels.csv: editing, undoing and saving.
// Rows are never changed in place, so an undo step is only the list before.

export const SHORTEST = 0.05; // seconds

export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("har label does not answer");
  });
  const content = await response.json();
  if (!response.ok) throw new Error(content.error);
  return content;
}

export class Labels {
  #history = [];
  #saved;
  #saving = false;

  // `report(text, failed)` hears how saving goes.
  constructor({ rows, version }, report) {
    this.rows = this.#saved = rows;
    this.version = version;
    this.report = report;
  }

  get unsaved() { return this.rows !== this.#saved; }
  get canUndo() { return this.#history.length > 0; }

  set(rows) {
    this.#history.push(this.rows);
    this.rows = rows;
    this.save();
  }

  undo() {
    this.rows = this.#history.pop() ?? this.rows;
    this.save();
  }

  // Add `row` in place of `old`, if any, and cut its time out of the rows in `lane`.
  put(row, lane, old) {
    const [start, end] = span(row);
    const kept = this.rows.filter((each) => each !== old).flatMap((each) => {
      if (!lane.includes(each) || !overlap(each, row)) return [each];
      const [from, to] = span(each);
      return [
        ...(start - from >= SHORTEST ? [{ ...each, end: start }] : []),
        ...(to - end >= SHORTEST ? [{ ...each, start: end }] : []),
      ];
    });
    this.set([...kept, row]);
  }

  // One request at a time; edits made meanwhile go in the next.
  async save() {
    if (this.#saving) return;
    this.#saving = true;
    try {
      while (this.unsaved) {
        const rows = this.rows;
        if (rows.some((row) => !row.subject)) throw new Error("name the subject");
        this.report("Saving…");
        const body = JSON.stringify({ rows: [...rows].sort(byStart), version: this.version });
        this.version = (await request("labels", { method: "PUT", body })).version;
        this.#saved = rows;
      }
      this.report("Saved");
    } catch (error) {
      this.report(`Not saved: ${error.message}`, true);
    } finally {
      this.#saving = false;
    }
  }
}

// An empty time is the recording's own start or end.
let duration = Infinity;
export const setDuration = (seconds) => { duration = seconds; };
export const span = (row) => [row.start ?? 0, row.end ?? duration];
export const covers = (row, time) => span(row)[0] <= time && time < span(row)[1];
export const overlap = (a, b) => span(a)[0] < span(b)[1] && span(b)[0] < span(a)[1];
const byStart = (a, b) => span(a)[0] - span(b)[0];
