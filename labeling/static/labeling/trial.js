/** The wizard's preview: one item that came with the page, and answers that go nowhere. */
import { Item } from "./item.js";
import { Session } from "./session.js";

export const nowhere = { post() {}, postDraft() {}, release() {} };

export class Trial extends Session {
  async open() {
    this.item = new Item(this.setup.trial);
    this.goTo(this.item.units[0]);
  }

  async catchUp() {}
}
