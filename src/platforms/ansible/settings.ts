import { FieldError, isRecord } from '../../model/decode.ts';
import type { Decoder } from '../../model/decode.ts';
import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { Labels } from '../../model/objects.ts';
import type { Inventory, InventoryEntry } from './inventory.ts';
import { pythonLiteral } from './python-literal.ts';

const REFERENCE = /\{\{\s*(\w+)\s*\}\}/g;
const WHOLE_REFERENCE = /^\{\{\s*(\w+)\s*\}\}$/;
const SECRET_NAME = /pass|secret|token|credential|vault|(access|account|private)_?key/i;
/** The most values that are visited for one variable. References and YAML aliases can loop or multiply. */
const MAX_VALUES = 5000;
const MAX_DEPTH = 40;
const MAX_LENGTH = 100_000;

export function isTemplate(value: unknown): boolean {
  return typeof value === 'string' && /\{[{%]/.test(value);
}

function refuseTemplate(value: unknown): void {
  if (isTemplate(value)) throw new FieldError('is a template that Stowage does not evaluate; write its value out');
}

/** These decoders never quote a value, since an inventory holds passwords. */
export const word: Decoder<string> = (value) => {
  refuseTemplate(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value !== 'string' && typeof value !== 'number') throw new FieldError('expected a string');
  return String(value);
};

/** Ansible's `bool` filter. */
export const bool: Decoder<boolean> = (value) => /^(true|yes|on|1)$/i.test(word(value));

export function integerSetting(least: number, most: number): Decoder<number> {
  return (value) => {
    const number = /^-?\d+$/.test(word(value)) ? Number(value) : NaN;
    if (!(number >= least && number <= most)) throw new FieldError(`expected a whole number from ${least} to ${most}`);
    return number;
  };
}

/** Decodes comma-separated `key=value` pairs. An empty string has no labels. */
export const labelPairs: Decoder<Labels> = (value) => {
  const pairs = (isRecord(value) || Array.isArray(value) ? '?' : word(value)).split(',').filter((pair) => pair.trim());
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, key, own = ''] = /^([\w./-]+)=([\w.-]*)$/.exec(pair.trim()) ?? [];
      if (!key) throw new FieldError('expected a string such as region=infra or region=infra,zone=east');
      return [key, own];
    }),
  );
};

/** The variables that apply to one host. A plain `{{ name }}` is resolved, and no other template is evaluated. */
export class Settings {
  readonly host: InventoryEntry;
  readonly #inventory: Inventory;
  #visited = 0;

  constructor(inventory: Inventory, host: InventoryEntry) {
    this.#inventory = inventory;
    this.host = host;
  }

  /** Where the variable is set, if it is. */
  sourceOf(name: string): Source | undefined {
    const variable = this.#inventory.lookup(this.host, name);
    return variable?.value === null ? undefined : variable?.source;
  }

  get<T>(name: string, decode: Decoder<T>): T | undefined {
    const variable = this.#inventory.lookup(this.host, name);
    if (!variable) return undefined;
    try {
      this.#visited = 0;
      const value = this.#resolve(variable.value, 0);
      return value === null ? undefined : decode(value);
    } catch (error) {
      throw error instanceof FieldError ? new InputError(error.message, variable.source, [name, ...error.path]) : error;
    }
  }

  #resolve(value: unknown, depth: number): unknown {
    if (++this.#visited > MAX_VALUES || depth > MAX_DEPTH || (typeof value === 'string' && value.length > MAX_LENGTH))
      throw new FieldError('refers to itself, or is too large');
    if (Array.isArray(value)) return value.map((item) => this.#resolve(item, depth + 1));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, own]) => [key, this.#resolve(own, depth + 1)]));
    if (typeof value !== 'string') return value;
    const whole = WHOLE_REFERENCE.exec(value);
    if (whole) return this.#lookUp(whole[1]!, depth) ?? value;
    const literal = /^[[{]/.test(value) ? pythonLiteral(value, { json: true }) : value;
    if (literal !== value) return this.#resolve(literal, depth + 1);
    return value.replace(REFERENCE, (written, name: string) => {
      const found = this.#lookUp(name, depth);
      return typeof found === 'string' || typeof found === 'number' ? String(found) : written;
    });
  }

  #lookUp(name: string, depth: number): unknown {
    if (name === 'inventory_hostname') return this.host.name;
    return SECRET_NAME.test(name)
      ? undefined
      : this.#resolve(this.#inventory.lookup(this.host, name)?.value, depth + 1);
  }
}
