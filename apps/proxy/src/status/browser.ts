// The page's one script. Its source text is sent to the browser, so `keepLive` may use nothing
// from outside itself. The DOM's own types would become globals of the whole server, so the few
// members that it needs are declared here.

interface PageNode {
  readonly nodeName: string;
  readonly childNodes: Iterable<PageNode>;
  readonly firstChild: PageNode | null;
  readonly nextSibling: PageNode | null;
  readonly id?: string;
  nodeValue: string | null;
  isEqualNode(other: PageNode): boolean;
  insertBefore(node: PageNode, next: PageNode | null): void;
  replaceWith(other: PageNode): void;
  remove(): void;
}

interface PageElement extends PageNode {
  readonly id: string;
  hidden: boolean;
  readonly checked?: boolean;
  getAttributeNames(): string[];
  getAttribute(name: string): string | null;
  setAttribute(name: string, value: string): void;
  removeAttribute(name: string): void;
  contains(other: PageNode | null): boolean;
  querySelector(selector: string): PageElement | null;
}

interface Page {
  readonly hidden: boolean;
  readonly body: PageElement;
  readonly activeElement: PageElement | null;
  getSelection(): { isCollapsed: boolean; containsNode(node: PageNode, partly: true): boolean };
  getElementById(id: string): PageElement | null;
  querySelectorAll(selector: string): Iterable<PageElement>;
}

interface Browser {
  readonly document: Page;
  readonly location: Readonly<Record<"origin" | "pathname" | "search", string>>;
  readonly DOMParser: new () => { parseFromString(text: string, type: "text/html"): Page };
}

/** Refetches the page and edits what changed. No node is moved, so focus and selection stay. */
async function keepLive({ document, location, DOMParser }: Browser): Promise<void> {
  const intervalMs = 2000;
  const timeoutMs = 10_000;
  const maxHeld = 100;

  /** The turns that are open, in focus or selected. They stay, however many come after them. */
  function heldRows(): PageNode[] {
    const selection = document.getSelection();
    return [...document.querySelectorAll("#rows > li")].filter(
      (row) =>
        row.querySelector("[open]") !== null ||
        row.contains(document.activeElement) ||
        (!selection.isCollapsed && selection.containsNode(row, true)),
    );
  }

  function copyAttributes(shown: PageElement, latest: PageElement): void {
    for (const name of new Set([...shown.getAttributeNames(), ...latest.getAttributeNames()])) {
      const value = latest.getAttribute(name);
      // What is open is the reader's choice.
      if (name === "open" || value === shown.getAttribute(name)) continue;
      if (value === null) shown.removeAttribute(name);
      else shown.setAttribute(name, value);
    }
  }

  function update(shown: PageNode, latest: PageNode, held: readonly PageNode[]): void {
    if (shown.isEqualNode(latest)) return;
    if (latest.nodeValue !== null) return void (shown.nodeValue = latest.nodeValue);
    copyAttributes(shown as PageElement, latest as PageElement);
    const stale = new Set(shown.childNodes);
    let next = shown.firstChild;
    for (const node of Array.from(latest.childNodes)) {
      let twin = next;
      while (node.id && twin && twin.id !== node.id) twin = twin.nextSibling;
      if (twin?.nodeName === node.nodeName && twin.id === node.id) {
        update(twin, node, held);
        stale.delete(twin);
        next = twin.nextSibling;
      } else shown.insertBefore(node, next);
    }
    for (const node of stale) if (!held.includes(node)) node.remove();
  }

  async function refresh(): Promise<void> {
    const query = new URLSearchParams(location.search);
    query.set(
      "held",
      heldRows()
        .slice(0, maxHeld)
        .map(({ id }) => id)
        .join(" "),
    );
    // Not `href`: `fetch` refuses a URL with the token in it as a password.
    const response = await fetch(`${location.origin}${location.pathname}?${query.toString()}`, {
      signal: AbortSignal.timeout(timeoutMs),
    });
    const latest = new DOMParser().parseFromString(await response.text(), "text/html");
    // That page says what to do, and has nothing to keep fresh.
    if (latest.getElementById("closed")) return document.body.replaceWith(latest.body);
    if (!response.ok) throw new Error(`The status is ${response.status}.`);
    const held = heldRows();
    for (const part of latest.querySelectorAll("[data-live]")) {
      const shown = document.getElementById(part.id);
      if (shown) update(shown, part, held);
    }
  }

  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, intervalMs));
    const offline = document.getElementById("offline");
    if (!offline) return;
    if (document.hidden || document.getElementById("pause")?.checked) continue;
    offline.hidden = await refresh().then(
      () => true,
      () => false,
    );
  }
}

export const SCRIPT = `(${keepLive.toString()})(window)`;
