// What the templates guarantee to the scripts. The type checker trusts these lists, and the browser tests confirm them.
// A lookup that is not listed here can return null or undefined, and the script has to handle that.

type ById<Id extends string> = Id extends keyof SpecialIds ? SpecialIds[Id] : HTMLElement;

/** Ids whose element is optional or has a more specific type than HTMLElement. */
interface SpecialIds {
  "auto-advance": HTMLInputElement;
  controls: HTMLFieldSetElement;
  filters: HTMLFormElement;
  help: HTMLDialogElement;
  note: HTMLTextAreaElement;
  rewording: HTMLDialogElement | null;
  "split-picker": HTMLDialogElement;
}

/** Selectors that always match inside the element in which a script looks for them. */
interface RequiredElements {
  // The labeling page and the list of flagged spans.
  ".cutting": HTMLElement;
  ".half": HTMLElement;
  ".passage": HTMLElement;
  ".problem": HTMLElement;
  ".why": HTMLElement;
  "[data-tool=mark]": HTMLButtonElement;
  "[data-tool=merge]": HTMLButtonElement;
  "[data-tool=split]": HTMLButtonElement;
  "[value=split]": HTMLButtonElement;

  // The answer controls.
  "#codebook": HTMLElement;
  ".chip": HTMLElement;
  ".chosen": HTMLElement;
  ".labels": HTMLElement;
  ".name": HTMLElement;
  ".no-match": HTMLElement;
  ".recent": HTMLElement;
  ".rule": HTMLElement;
  ".score": HTMLElement;
  ".source": HTMLElement;
  ".tokens": HTMLElement;
  ".tray": HTMLElement;
  ".up": HTMLElement;
  ".words": HTMLElement;

  // The editors of labels and phases.
  ".name input": HTMLInputElement;
  ".phase-editor": HTMLElement;
  ".range": HTMLElement;
  ".texts input": HTMLInputElement;
  "[data-edit=add]": HTMLButtonElement;
  "[name$=-purpose]": HTMLSelectElement;
  "[name$=-size]": HTMLInputElement;
  ol: HTMLOListElement;
  template: HTMLTemplateElement;

  // The Codebook tab.
  "#no-match": HTMLElement;
  "#not-moved": HTMLElement;
  "#outline": HTMLElement;
  "#path": HTMLElement;
  "#top-level": HTMLElement;
  "#tree": HTMLElement;
  "#tree-status": HTMLElement;
  "#usage p": HTMLElement;
  "#votes-head": HTMLElement;
  "[data-usage]": HTMLElement;
  "[name=label]": HTMLTextAreaElement;
  "[name=parent]": HTMLSelectElement;
  bdi: HTMLElement;

  // The adjudication page.
  ".by": HTMLElement;
  ".ruled": HTMLElement;
  ".ruling-history": HTMLDetailsElement;
  h3: HTMLHeadingElement;
  textarea: HTMLTextAreaElement;
}

/** Data attributes that are always set on the elements from which a script reads them. */
interface DOMStringMap {
  acceptKey: string;
  away: string;
  chosen: string;
  color: string;
  copy: string;
  drawn: string;
  edit: string;
  id: string;
  key: string;
  letter: string;
  message: string;
  module: string;
  moved: string;
  name: string;
  next: string;
  none: string;
  one: string;
  palette: string;
  panel: string;
  parent: string;
  progress: string;
  question: string;
  range: string;
  rest: string;
  tie: string;
  token: string;
  usage: string;
  value: string;
}

// The scripts select only HTML elements, never SVG.
type Selected<Selector> = Selector extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Selector] : HTMLElement;

interface ParentNode {
  querySelector<Selector extends keyof RequiredElements>(selector: Selector): RequiredElements[Selector];
  querySelector<Selector extends string>(selector: Selector): Selected<Selector> | null;
  querySelectorAll<Selector extends string>(selector: Selector): NodeListOf<Selected<Selector>>;
}

interface Element {
  closest<Selector extends string>(selector: Selector): Selected<Selector> | null;
}
