import { pushAt } from "../multimap.js";
import {
  addressOf,
  isNamedKind,
  isWrapperTool,
  keyOf,
  type ToolIdentity,
} from "../protocol/identity.js";
import {
  type DeclarationList,
  type Declared,
  identityOf,
  isClientSearch,
  membersOf,
} from "./declarations.js";

export type CatalogTool = ToolIdentity & Declared;

/** Prefixes that models put before a name to mean the default namespace. */
const DEFAULT_PREFIX = /^(?:functions|default)(?:\.|__)/;

/** In Harmony, the format of gpt-oss, these follow a name. Some servers leave them in it. */
const HARMONY_MARKER = /<\|(?:channel|constrain)\|>/;

/** A word that is declared in more letter cases than this is not guessed at. */
const MAX_CASES = 8;

/**
 * The tools that the client declared, and the names that request rules gave them upstream.
 * It can be incomplete, so a name that it lacks is not an error.
 */
export class Catalog {
  readonly #tools = new Map<string, CatalogTool>();
  readonly #aliases = new Map<string, ToolIdentity>();
  readonly #moved = new Set<string>();
  readonly #loosened = new Set<string>();
  /** The keys of the tools that each spelling may mean. */
  readonly #spellings = new Map<string, string[]>();
  /** Each namespace, spelling and alias, by its lower case. */
  readonly #words = new Map<string, string[]>();
  readonly #namespaces = new Set<string>();
  /** Few replies hold a garbled name, so spellings and words are listed only once one does. */
  readonly #unlisted: ToolIdentity[] = [];
  #hasWrapper = false;

  get tools(): readonly CatalogTool[] {
    return [...this.#tools.values()];
  }

  get isEmpty(): boolean {
    return this.#tools.size === 0;
  }

  /** Whether the client itself declares `multi_tool_use.parallel`. */
  get hasWrapper(): boolean {
    this.#list();
    return this.#hasWrapper;
  }

  get hasMoves(): boolean {
    return this.#moved.size > 0;
  }

  declare(list: DeclarationList): void {
    for (const declared of membersOf(list)) {
      const identity = identityOf(declared);
      const key = keyOf(identity);
      if (!this.#tools.has(key)) this.#unlisted.push(identity);
      this.#tools.set(key, { ...identity, ...declared });
    }
  }

  /** Records that the backend was told of `tool` in another place, and perhaps as another tool. */
  move(tool: ToolIdentity, sentAs: ToolIdentity): void {
    this.#moved.add(keyOf(tool));
    if (keyOf(tool) === keyOf(sentAs)) return;
    this.#aliases.set(addressOf(sentAs), tool);
    this.#addWord(sentAs.name);
  }

  /** Records that the backend got another schema for this `strict` tool, or got it as not strict. */
  loosen(tool: ToolIdentity): void {
    this.#loosened.add(keyOf(tool));
  }

  isLoosened(tool: ToolIdentity): boolean {
    return this.#loosened.has(keyOf(tool));
  }

  find(tool: ToolIdentity): CatalogTool | undefined {
    return this.#tools.get(keyOf(tool));
  }

  /** The client's tool behind a name that a request rule made up. */
  behindAlias(sent: ToolIdentity): ToolIdentity | undefined {
    const exact = this.#aliases.get(addressOf(sent));
    if (exact || this.#aliases.size === 0 || this.find(sent)) return exact;
    if (sent.namespace !== "" && sent.namespace !== sent.name) return undefined;
    const name = sent.name.replace(DEFAULT_PREFIX, "");
    return this.#aliases.get(addressOf({ ...sent, namespace: "", name }));
  }

  /** The bare tool that a call with its own name as namespace was meant for. */
  behindSelfNamespace(sent: ToolIdentity): CatalogTool | undefined {
    if (sent.namespace !== sent.name || this.#at(sent).length > 0) return undefined;
    const bare = { ...sent, namespace: "" };
    return this.find(bare) ?? this.#at(bare)[0];
  }

  /** The API itself gives an ungrouped tool that was loaded late its own name as namespace. */
  expectsSelfNamespace(tool: CatalogTool): boolean {
    const loadedLate = tool.declaration.defer_loading === true || tool.source !== "tools";
    return loadedLate && !tool.group && !this.#moved.has(keyOf(tool));
  }

  /** Every declared tool that a call which matches none as sent could have been meant for. */
  candidatesFor(sent: ToolIdentity): readonly CatalogTool[] {
    const asSpelled = this.#candidates(sent);
    if (asSpelled.length > 0) return asSpelled;
    const [unmarked = ""] = sent.name.split(HARMONY_MARKER, 1);
    const names = this.#casesOf(unmarked.trim().replace(DEFAULT_PREFIX, ""));
    const found = this.#casesOf(sent.namespace).flatMap((namespace) =>
      names.flatMap((name) => {
        const respelled = { ...sent, namespace, name };
        const certain = this.behindAlias(respelled) ?? this.behindSelfNamespace(respelled);
        return certain
          ? (this.find(certain) ?? [])
          : (this.find(respelled) ?? this.#candidates(respelled));
      }),
    );
    return [...new Set(found)];
  }

  /** The declaration of the tool that {@link resolve} gives. */
  declarationFor(sent: ToolIdentity): CatalogTool | undefined {
    const tool = this.resolve(sent);
    return tool && this.find(tool);
  }

  #candidates(sent: ToolIdentity): readonly CatalogTool[] {
    const otherKinds = this.#at(sent);
    if (otherKinds.length > 0) return otherKinds;
    const name = sent.name.replace(DEFAULT_PREFIX, "");
    const spelled = this.#spelled(name);
    const isReal =
      sent.namespace === "default" ? this.#namespaces.has("default") : sent.namespace !== "";
    // Namespaces stand for different servers, so only tools in the named one are candidates.
    if (isReal) return spelled.filter((tool) => tool.namespace === sent.namespace);
    const plain = this.#at({ ...sent, namespace: "", name });
    if (plain.length > 0) return plain;
    return name === sent.name ? spelled : [...spelled, ...this.#spelled(sent.name)];
  }

  /** The declared tool that a call means, allowing for aliases and garbling, if just one fits. */
  resolve(sent: ToolIdentity): ToolIdentity | undefined {
    const certain = this.behindAlias(sent) ?? this.find(sent) ?? this.behindSelfNamespace(sent);
    if (certain) return certain;
    const candidates = this.candidatesFor(sent);
    return candidates.length === 1 ? candidates[0] : undefined;
  }

  /** The ways in which the declarations write a word. One that they write as it is has no other. */
  #casesOf(word: string): readonly string[] {
    this.#list();
    const cases = this.#words.get(word.toLowerCase()) ?? [word];
    return cases.length > MAX_CASES || cases.includes(word) ? [word] : cases;
  }

  #at(address: ToolIdentity): CatalogTool[] {
    return ["function", "custom"].flatMap((kind) => this.find({ ...address, kind }) ?? []);
  }

  #spelled(name: string): readonly CatalogTool[] {
    this.#list();
    return (this.#spellings.get(name) ?? [])
      .flatMap((key) => this.#tools.get(key) ?? [])
      .filter((tool) => isNamedKind(tool.kind) || isClientSearch(tool.declaration));
  }

  #list(): void {
    for (const tool of this.#unlisted.splice(0)) {
      this.#hasWrapper ||= isWrapperTool(tool);
      this.#namespaces.add(tool.namespace);
      this.#addWord(tool.namespace);
      for (const spelling of spellingsOf(tool)) {
        pushAt(this.#spellings, spelling, keyOf(tool));
        this.#addWord(spelling);
      }
    }
  }

  #addWord(word: string): void {
    const lower = word.toLowerCase();
    const cases = this.#words.get(lower) ?? [];
    if (cases.length <= MAX_CASES && !cases.includes(word)) pushAt(this.#words, lower, word);
  }
}

function spellingsOf({ namespace, name }: ToolIdentity): string[] {
  if (namespace === "") return [name];
  const joints = namespace.endsWith("_") || name.startsWith("_") ? [".", "__", ""] : [".", "__"];
  return [name, ...joints.map((joint) => namespace + joint + name)];
}
