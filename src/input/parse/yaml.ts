import yaml from 'js-yaml';
import { isRecord } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_ALIASED_VALUES, MAX_DEPTH } from '../limits.ts';
import { unrenderedText } from './unrendered.ts';
import { countLines } from './window.ts';
import type { Excerpt } from './window.ts';
import { readBlock } from './yaml-block.ts';
import { applyMerges, mergeWatcher } from './yaml-merge.ts';
import type { Listener, WrittenEntry } from './yaml-merge.ts';
import { exactScalar, plainScalar } from './yaml-scalars.ts';

/** Reads scalars with `read`. `more` are further tags. */
function schemaOf(read: (text: string) => unknown, ...more: yaml.Type[]): yaml.Schema {
  const scalarType = (tag: string, accepts: (value: unknown) => boolean): yaml.Type =>
    new yaml.Type(`tag:yaml.org,2002:${tag}`, {
      kind: 'scalar',
      resolve: (text: string | null) => accepts(plainScalar(text ?? '')),
      construct: (text: string | null) => read(text ?? ''),
    });
  return yaml.FAILSAFE_SCHEMA.extend({
    implicit: [scalarType('null', (value) => typeof value !== 'string')],
    explicit: [
      scalarType('bool', (value) => typeof value === 'boolean'),
      scalarType('int', Number.isInteger),
      scalarType('float', (value) => typeof value === 'number'),
      ...more,
      // kubectl takes a value with any other tag as it stands.
      ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new yaml.Type('', { kind, multi: true })),
    ],
  });
}

const SCHEMA = schemaOf(plainScalar);

/** With `json`, the last of two equal keys wins, as it does for kubectl. */
const OPTIONS = { schema: SCHEMA, json: true, maxDepth: MAX_DEPTH };

/** What js-yaml makes of the inner braces of an unquoted `{{ .Name }}`: a map used as a key. */
const MAP_AS_KEY = '[object Object]';

/** Records the line of each map, and turns an unquoted placeholder back into its text. */
function watcher(excerpt: Excerpt, lines?: Map<unknown, number>): Listener {
  const open: { line: number; position: number }[] = [];
  return (event, state) => {
    if (event === 'open') return void open.push({ line: state.line, position: state.position });
    const { line, position } = open.pop()!;
    if (!isRecord(state.result)) return;
    if (MAP_AS_KEY in state.result) state.result = state.input.slice(position, state.position).trim();
    else if (!lines?.has(state.result)) lines?.set(state.result, excerpt.line + line);
  };
}

/** The entries of each map whose merge keys are still to be applied. */
type Merges = Map<unknown, WrittenEntry[]>;

/** kubectl applies each `<<` where it stands, so it overwrites the keys above it. */
function merge(map: Record<string, unknown>, entries: WrittenEntry[], { file, line }: Excerpt): void {
  const bad = entries.find(({ merges, value }) => merges && ![value].flat().every(isRecord));
  if (bad) throw new InputError('<< takes a map or a list of maps, such as *name', { file, line: line + bad.line });
  applyMerges(map, entries);
}

/** Nested aliases can expand exponentially, so the document is walked here first, under a limit. */
function expandAliases(root: unknown, excerpt: Excerpt, merges: Merges): void {
  let valuesLeft = excerpt.text.length + MAX_ALIASED_VALUES;
  const walk = (value: unknown, depth: number): void => {
    if (--valuesLeft < 0 || depth > MAX_DEPTH) {
      throw new InputError(`its aliases expand past the limit of ${MAX_ALIASED_VALUES} values or ${MAX_DEPTH} levels`, {
        file: excerpt.file,
        line: excerpt.line,
      });
    }
    if (typeof value === 'string') valuesLeft -= value.length >> 6;
    if (typeof value !== 'object' || value === null) return;
    const entries = merges.get(value);
    for (const inner of entries?.map((entry) => entry.value) ?? Object.values(value)) walk(inner, depth + 1);
    if (entries && merges.delete(value)) merge(value as Record<string, unknown>, entries, excerpt);
  };
  walk(root, 0);
}

/** Common mistakes in pasted text, which the parser's own messages do not explain. */
const PASTED: [RegExp, string][] = [
  [/^```/m, "Markdown's ``` is not YAML: remove this line and the one that closes it"],
  [/^[ \t-]*(?:[\w./-]+:)?\u00A0/m, 'this line has a no-break space where YAML needs a plain one'],
  [/^[ \t]*\/[/*]/m, 'neither JSON nor YAML has // comments: remove this line'],
];

function pastedText({ text, file, line }: Excerpt, errorLine: number): InputError | undefined {
  for (const [pattern, problem] of PASTED) {
    const at = text.search(pattern);
    const found = line + countLines(text, at);
    if (at >= 0 && found <= errorLine && found >= errorLine - 3) return new InputError(problem, { file, line: found });
  }
  return undefined;
}

function syntaxError({ reason, mark }: yaml.YAMLException, excerpt: Excerpt): InputError {
  const line = excerpt.line + ((mark as yaml.Mark | undefined)?.line ?? 0);
  if (reason.startsWith('nesting')) {
    return new InputError(`nested deeper than the limit of ${MAX_DEPTH} levels`, { file: excerpt.file, line });
  }
  // The message shows the source, and some reasons end with a word of it. Either may be a secret.
  const problem = `this is not valid YAML: ${reason.replace(/(:| "| !).*/s, '')}`;
  return (
    pastedText(excerpt, line) ?? unrenderedText(excerpt, line) ?? new InputError(problem, { file: excerpt.file, line })
  );
}

/** `lines` is filled with the line of each map. */
export function parseFully(excerpt: Excerpt, lines?: Map<unknown, number>, options = OPTIONS): unknown {
  // A support bundle's redactor writes this without quotes, where YAML would take it for an alias.
  const text = excerpt.text.replace(/([:-] )(\*{3}HIDDEN\*{3})$/gm, '$1"$2"');
  const merges: Merges = new Map();
  const listeners = [
    ...(lines || text.includes('{{') ? [watcher(excerpt, lines)] : []),
    ...(text.includes('<<') ? [mergeWatcher((map, entries) => merges.set(map, entries))] : []),
  ];
  const listener: Listener = function (event, state) {
    for (const each of listeners) each.call(this, event, state);
  };
  try {
    const value = yaml.load(text, listeners.length > 0 ? { ...options, listener } : options);
    if ((text.includes('&') && text.includes('*')) || merges.size > 0) expandAliases(value, excerpt, merges);
    return value;
  } catch (error) {
    throw error instanceof yaml.YAMLException ? syntaxError(error, excerpt) : error;
  }
}

/** For values that are printed again: a long integer is a bigint, and `!!binary` is decoded, as kubectl decodes it. */
export function parseExactly(excerpt: Excerpt): unknown {
  const decode = (text: string | null): string =>
    new TextDecoder('utf-8', { ignoreBOM: true }).decode(
      Uint8Array.from(atob(text ?? ''), (byte) => byte.charCodeAt(0)),
    );
  const binary = new yaml.Type('tag:yaml.org,2002:binary', {
    kind: 'scalar',
    resolve: (text: string | null) =>
      /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/.test((text ?? '').replace(/\s/g, '')),
    construct: decode,
  });
  return parseFully(excerpt, undefined, { ...OPTIONS, schema: schemaOf(exactScalar, binary) });
}

/**
 * Parses one YAML document as kubectl does. The parts that needed the full parser are added to `unusual`; only those
 * can hold an anchor.
 */
export function parseYaml(excerpt: Excerpt, unusual: string[] = []): unknown {
  const inFull = (text: string): unknown => {
    unusual.push(text);
    return parseFully({ ...excerpt, text });
  };
  const value = readBlock(excerpt.text, inFull);
  if (value !== undefined) return value;
  unusual.length = 0;
  return inFull(excerpt.text);
}

/** Whether YAML defines an anchor, or cannot be parsed to tell. Scripts and embedded files often only look as if they did. */
export function hasAnchor(text: string): boolean {
  if (!text.includes('&') || !/(?:^|[\s,[{])&[^\s&]/.test(text)) return false;
  let found = false;
  const listener = (_event: string, state: object): void => {
    found ||= Boolean((state as { anchor?: string | null }).anchor);
  };
  try {
    yaml.load(text, { ...OPTIONS, listener });
    return found;
  } catch {
    return true;
  }
}
