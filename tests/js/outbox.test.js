import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { collect, copy, OWNER, start } from "./browser.js";
import { RELEASED_STORAGE } from "./released-storage.js";
import { API, conversation, DOWN, NOW, refusal } from "./server.js";

const entry = (unit, body) => ({ url: `${API}/units/${unit}/vote`, unit, body, about: `Unit ${unit}` });
const vote = (unit, value) => entry(unit, { value });
const note = (unit, text) => entry(unit, { note: text });

async function startTab(t, options) {
  const { server, browser } = await start(t);
  const tab = await browser.openTab(options);
  return { server, browser, tab, outbox: tab.outbox };
}

describe("sending", () => {
  test("a decision is stored before it is sent, and stays stored until the server responds", async (t) => {
    const { server, browser, outbox } = await startTab(t);
    const saved = collect(outbox, "saved");
    server.respond = () => ({ body: { unit: 1 } });
    server.hold();
    outbox.post(vote(1, "a"));
    assert.equal(browser.stored().length, 1);
    await browser.idle();
    assert.deepEqual([server.values, browser.stored().length, saved], [["a"], 1, []]);
    server.release();
    await browser.idle();
    assert.deepEqual([browser.stored(), saved], [[], [{ unit: 1 }]]);
  });

  test("entries are sent one at a time, in the order of the decisions", async (t) => {
    const { server, browser, outbox } = await startTab(t);
    server.hold();
    for (const value of ["c", "a", "b"]) outbox.post(vote(1, value));
    await browser.idle();
    assert.deepEqual(server.values, ["c"]);
    server.release();
    await browser.idle();
    assert.deepEqual(server.values, ["c", "a", "b"]);
  });

  test("decisions carry the server's time, and each is later than the one before", async (t) => {
    const { server, browser, outbox } = await startTab(t);
    server.now = NOW + 60_000;
    outbox.post(vote(1, "a"));
    await browser.idle();
    outbox.post(vote(1, "b"));
    await browser.idle();
    outbox.post(vote(1, "c"));
    await browser.idle();
    const offsets = server.bodies.map(({ decided_at }) => Date.parse(decided_at) - NOW);
    assert.deepEqual(offsets, [0, 60_000, 60_001]);
  });
});

describe("notes", () => {
  test("a note is stored at once, replaces its earlier text, and is sent after the pause", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    outbox.postDraft(note(1, "H"), 800);
    await tab.tick(500);
    outbox.postDraft(note(1, "Hi"), 800);
    assert.deepEqual(
      browser.stored().map(({ body }) => body.note),
      ["Hi"],
    );
    tab.fire("online");
    await tab.tick(799);
    assert.deepEqual(server.requests, []);
    await tab.tick(1);
    assert.deepEqual(
      server.bodies.map((body) => body.note),
      ["Hi"],
    );
  });

  test("a note replaces neither an answer nor another unit's note", async (t) => {
    const { browser, outbox } = await startTab(t);
    outbox.post(vote(1, "a"));
    outbox.postDraft(note(2, "other"), 800);
    outbox.postDraft(note(1, "own"), 800);
    assert.deepEqual(
      browser.stored().map(({ body }) => body.value ?? body.note),
      ["a", "other", "own"],
    );
  });

  test("a closing page sends its note without waiting for the entry before it", async (t) => {
    const { server, browser, outbox } = await startTab(t);
    server.hold();
    outbox.post(vote(1, "a"));
    outbox.postDraft(note(1, "last words"), 800);
    await browser.idle();
    outbox.sendBeforeLeaving();
    await browser.idle();
    assert.deepEqual(
      server.bodies.map((body) => body.value ?? body.note),
      ["a", "last words"],
    );
  });
});

describe("an unreachable server", () => {
  test("the first entry is retried with growing pauses, and the others wait behind it", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    server.respond = () => DOWN;
    outbox.post(vote(1, "a"));
    outbox.post(vote(2, "b"));
    for (const [failures, pause] of [250, 500, 1000, 2000, 2000].entries()) {
      await tab.tick(pause - 1);
      assert.deepEqual(server.values, Array(failures + 1).fill("a"));
      await tab.tick(1);
      assert.equal(server.values.length, failures + 2);
    }
    server.respond = () => ({});
    await tab.tick(2000);
    assert.deepEqual([server.values.slice(-2), browser.stored(), outbox.problem], [["a", "b"], [], null]);

    server.respond = () => DOWN;
    outbox.post(vote(3, "c"));
    await tab.tick(250);
    assert.deepEqual(server.values.slice(-2), ["c", "c"], "After a success, the pauses start short again.");
  });

  const temporaryFailures = {
    "a server error": { status: 500 },
    "a rate limit": { status: 429 },
    "a success from a Wi-Fi login page": { status: 200, headers: {} },
    "a refusal from a proxy": { status: 404, headers: {} },
  };
  for (const [name, response] of Object.entries(temporaryFailures)) {
    test(`${name} keeps the entry`, async (t) => {
      const { server, browser, outbox } = await startTab(t);
      server.respond = () => response;
      outbox.post(vote(1, "a"));
      await browser.idle();
      assert.deepEqual([outbox.problem, browser.stored().length, browser.stored("refused")], ["unreachable", 1, []]);
    });
  }

  test("entries are sent as soon as the browser is online again", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    tab.isOffline = true;
    outbox.post(vote(1, "a"));
    await browser.idle();
    tab.isOffline = false;
    tab.fire("online");
    await browser.idle();
    assert.deepEqual(server.values, ["a"]);
  });

  test("a request without a response is reported after 2 seconds, and repeated unchanged after 15", async (t) => {
    const { server, tab, outbox } = await startTab(t);
    server.hold();
    outbox.post(vote(1, "a"));
    await tab.tick(1999);
    assert.equal(outbox.problem, null);
    await tab.tick(1);
    assert.equal(outbox.problem, "unreachable");
    await tab.tick(13_000);
    await tab.tick(250);
    assert.deepEqual(server.bodies, [server.bodies[0], server.bodies[0]]);
  });
});

describe("a signed-out rater", () => {
  const responses = {
    "status 401": { status: 401 },
    "an ended session": { status: 403, body: { code: "not_authenticated" } },
    "a failed CSRF check": { status: 403, body: { code: "permission_denied" } },
  };
  for (const [name, response] of Object.entries(responses)) {
    test(`after ${name}, the entry is kept and then sent with the new CSRF token`, async (t) => {
      const { server, browser, tab, outbox } = await startTab(t);
      server.respond = ({ headers }) => (headers["x-csrftoken"] === "second" ? {} : response);
      outbox.post(vote(1, "a"));
      await browser.idle();
      assert.deepEqual([outbox.problem, browser.stored().length], ["signed-out", 1]);
      browser.window.document.cookie = "csrftoken=second";
      await tab.tick(250);
      assert.deepEqual([outbox.problem, browser.stored(), browser.stored("refused")], [null, [], []]);
    });
  }
});

test("a decision waits for consent without holding up others, and the next page sends it", async (t) => {
  const { server, browser, tab, outbox } = await startTab(t);
  server.respond = ({ body }) => (body.value === "a" ? { status: 403, body: { code: "consent_needed" } } : {});
  outbox.post(vote(1, "a"));
  outbox.post(vote(2, "b"));
  await browser.idle();
  assert.deepEqual([browser.stored(), browser.stored("refused"), browser.stored("aside").length], [[], [], 1]);
  tab.close();
  server.respond = () => ({});
  await browser.openTab();
  await browser.idle();
  assert.deepEqual([server.values, browser.stored(), browser.stored("aside")], [["a", "b", "a"], [], []]);
  assert.deepEqual(server.bodies[2], server.bodies[0]);
});

describe("refusals", () => {
  test("a refusal is reported, does not block later entries, and survives a reload", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    const reported = collect(outbox, "refused");
    server.respond = ({ body }) => (body.value === "a" ? refusal("Voting is closed.", "closed") : {});
    outbox.post(vote(1, "a"));
    outbox.post(vote(2, "b"));
    await browser.idle();
    const summaries = reported.map(({ about, reason, code, body }) => [about, reason, code, body.value]);
    assert.deepEqual(summaries, [["Unit 1", "Voting is closed.", "closed", "a"]]);
    tab.close();
    const reloaded = await browser.openTab();
    assert.deepEqual(copy(reloaded.outbox.refusals.all()), reported);
    assert.deepEqual(server.values, ["a", "b"]);
  });

  test("a refused entry that holds only time is dropped without a report", async (t) => {
    const { server, browser, outbox } = await startTab(t);
    server.respond = () => refusal("Voting is closed.");
    outbox.post({ ...entry(1, { time_ms: 900 }), about: "" });
    await browser.idle();
    assert.deepEqual([server.requests.length, browser.storage.length], [1, 0]);
  });
});

describe("reloads, tabs and accounts", () => {
  test("unsent answers and a half-typed note are sent after a reload", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    tab.isOffline = true;
    outbox.post(vote(1, "a"));
    outbox.postDraft(note(1, "Hal"), 800);
    await browser.idle();
    tab.close();
    await browser.openTab();
    assert.deepEqual(
      server.bodies.map((body) => body.value ?? body.note),
      ["a", "Hal"],
    );
    assert.deepEqual(browser.stored(), []);
  });

  test("a later decision is queued last even if its tab's clock is behind", async (t) => {
    const { browser, tab, outbox } = await startTab(t);
    const behind = await browser.openTab();
    tab.clock.tick(60_000);
    outbox.post(vote(1, "first"));
    behind.outbox.post(vote(1, "second"));
    assert.deepEqual(
      browser.stored().map(({ body }) => body.value),
      ["first", "second"],
    );
  });

  test("a tab learns of another tab's entry, and sends it if that tab closes", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    const other = await browser.openTab();
    const foreign = collect(other.outbox, "foreign");
    tab.isOffline = true;
    outbox.post(vote(1, "a"));
    await browser.idle();
    assert.deepEqual(
      foreign.map(({ body }) => body.value),
      ["a"],
    );
    tab.close();
    await other.tick(2000);
    assert.deepEqual([server.values, browser.stored()], [["a"], []]);
  });

  test("a refusal in one tab is reported in the other", async (t) => {
    const { server, browser, outbox } = await startTab(t);
    const reported = collect((await browser.openTab()).outbox, "refused");
    server.respond = () => refusal("Voting is closed.");
    outbox.post(vote(1, "a"));
    await browser.idle();
    assert.deepEqual(
      reported.map(({ reason }) => reason),
      ["Voting is closed."],
    );
  });

  test("if two tabs send one entry, the refusal of the late copy is not reported", async (t) => {
    const { server, browser, outbox } = await startTab(t);
    server.respond = () => refusal("The span was split.");
    server.hold(() => server.requests.length === 1);
    outbox.post(vote(1, "a"));
    await browser.idle();
    server.respond = () => ({});
    await browser.openTab();
    server.release();
    await browser.idle();
    assert.deepEqual([server.values, browser.storage.length], [["a", "a"], 0]);
  });

  test("another account's entries are neither sent nor removed", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    // This name is a prefix of the first account's.
    const owner = OWNER.slice(0, 1);
    const other = await browser.openTab({ owner });
    const foreign = collect(other.outbox, "foreign");
    tab.isOffline = true;
    outbox.post(vote(1, "a"));
    other.outbox.post(vote(1, "b"));
    await other.tick(2000);
    assert.deepEqual(
      server.requests.map(({ headers, body }) => [headers["x-outbox-owner"], body.value]),
      [[owner, "b"]],
    );
    assert.deepEqual([foreign, browser.stored().length], [[], 1]);
  });
});

describe("without storage", () => {
  for (const name of ["full", "blocked"]) {
    test(`if storage is ${name}, entries wait in memory and the page warns before it closes`, async (t) => {
      const { server, browser, tab, outbox } = await startTab(t, { blocksStorage: name === "blocked" });
      if (name === "full") tab.limitStorage(0);
      tab.isOffline = true;
      outbox.post(vote(1, "a"));
      outbox.post(vote(2, "b"));
      await browser.idle();
      assert.deepEqual([browser.stored(), tab.fire("beforeunload")], [[], true]);
      tab.isOffline = false;
      await tab.tick(250);
      assert.deepEqual([server.values, tab.fire("beforeunload")], [["a", "b"], false]);
    });
  }

  test("entries keep their order if only some of them fit into storage", async (t) => {
    const { server, browser, tab, outbox } = await startTab(t);
    tab.limitStorage(1000);
    outbox.post(vote(1, "a"));
    outbox.post(entry(2, { value: "b", note: "x".repeat(1000) }));
    outbox.post(vote(3, "c"));
    assert.equal(browser.stored().length, 2);
    await browser.idle();
    assert.deepEqual(server.values, ["a", "b", "c"]);
  });
});

describe("records that the released version left in storage", () => {
  const [refused, ...entries] = Object.values(RELEASED_STORAGE).map((text) => JSON.parse(text));

  async function startWithRecords(t) {
    const { server, browser } = await start(t);
    for (const [key, text] of Object.entries(RELEASED_STORAGE).reverse()) browser.storage.setItem(key, text);
    return { server, browser };
  }

  test("its entries are sent whole and in order, and its refusal is still reported", async (t) => {
    const { server, browser } = await startWithRecords(t);
    const { outbox } = await browser.openTab();
    const sent = server.requests.map(({ method, url, body }) => [method, url, body]);
    assert.deepEqual(
      sent,
      entries.map(({ url, body }) => ["PUT", url, body]),
    );
    assert.deepEqual([browser.stored(), copy(outbox.refusals.all())], [[], [refused]]);
  });

  test("its unsent answers and notes are shown on the page", async (t) => {
    const { server, browser } = await startWithRecords(t);
    server.respond = ({ method }) => (method === "PUT" ? DOWN : { body: conversation() });
    const { item } = await (await browser.openTab()).openItem();
    assert.deepEqual(copy(item.units.map(({ value, done, note, time_ms }) => [value, done, note, time_ms])), [
      [null, false, "", 0],
      ["reflection", true, "", 900],
      ["advice", true, "Grüße 🙂", 1200],
    ]);
  });

  test("a new decision is sent after its entries", async (t) => {
    const { server, browser } = await startWithRecords(t);
    server.hold();
    (await browser.openTab()).outbox.post(vote(13, "new"));
    server.release();
    await browser.idle();
    assert.deepEqual(server.values, ["reflection", "advice", "advice", "new"]);
  });
});

const RELEASES = new URL("../releases/", import.meta.url);

for (const name of readdirSync(RELEASES).filter((one) => existsSync(new URL(`${one}/backup.zip`, RELEASES)))) {
  test(`the decisions that version ${name} left in a browser are sent whole and in order`, async (t) => {
    const { storage } = JSON.parse(readFileSync(new URL(`${name}/unfinished.json`, RELEASES), "utf8")).decisions;
    const { server, browser } = await start(t);
    for (const [key, text] of Object.entries(storage)) browser.storage.setItem(key, text);
    const owner = Object.keys(storage)
      .find((key) => key.startsWith("llars:outbox:"))
      .split(":")[2];
    const waiting = browser.stored("outbox", owner);
    await browser.openTab({ owner });
    assert.deepEqual(
      server.requests.map(({ method, url, body }) => [method, url, body]),
      waiting.map(({ url, body }) => ["PUT", url, body]),
    );
    assert.deepEqual(browser.stored("outbox", owner), []);
  });
}
