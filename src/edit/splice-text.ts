// Writes values in the style of an existing file, and finds positions in its text.
import { CST, isCollection, isNode, isPair, Lexer, stringify } from 'yaml';
import type { Node, Pair, ToStringOptions } from 'yaml';
import { safe } from '../model/words.ts';

/** How a file is written, so that what is added looks like the rest. */
export interface Style {
  eol: string;
  indent: number;
  /** Whether a list's dashes are indented further than its key. */
  indentSeq: boolean;
  json: boolean;
}

/** The text being edited, with its style. */
export interface StyledText {
  text: string;
  style: Style;
}

export function yamlStyleOf(text: string): Style {
  const [, outer = '', inner = '  '] = /^( *)[^\s#-].*[:{] *\r?\n\1( +)[^\s#-]/m.exec(text) ?? [];
  return {
    eol: /\r?\n/.exec(text)?.[0] ?? '\n',
    indent: outer.length + inner.length > 0 ? inner.length : 2,
    indentSeq: !/^( *)[^\s#-].*: *\r?\n\1- /m.test(text),
    json: /^\s*[[{][\s[{]*"/.test(text),
  };
}

/** Kubernetes reads YAML 1.1, in which `no` and `on` need quotes. */
const WRITING = {
  version: '1.1',
  lineWidth: 0,
  blockQuote: false,
  doubleQuotedAsJSON: true,
  aliasDuplicateObjects: false,
} as const;

/** Text with control characters goes in double quotes, where they can be escaped. */
function toYaml(value: unknown, options: ToStringOptions): string {
  const json = JSON.stringify(value);
  const quoting =
    safe(json) === json && !json.includes('\\')
      ? {}
      : ({ defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' } as const);
  return stringify(value, { ...WRITING, ...options, ...quoting });
}

/** Writes a value on one line, in a form that is also valid inside braces. */
export function inline(value: unknown, { json }: Pick<Style, 'json'>): string {
  if (json) return safe(JSON.stringify(value));
  return safe(toYaml([value], { collectionStyle: 'flow', flowCollectionPadding: false }).trim().slice(1, -1));
}

/** A line with its control characters escaped, for a terminal. */
export function shownLine(line: string): string {
  return line.trimEnd().split('\t').map(safe).join('\t');
}

function indented(text: string, pad: string, { eol }: Style): string {
  return text
    .trimEnd()
    .split('\n')
    .map(shownLine)
    .join(eol + pad);
}

/** A value in block style. Lines after the first start with `pad`. */
export function block(value: unknown, pad: string, style: Style): string {
  return indented(toYaml(value, { indent: style.indent, indentSeq: style.indentSeq }), pad, style);
}

/** Writes a value for a flow collection that has one entry on each line. */
export function unfolded(value: unknown, pad: string, style: Style): string {
  if (!style.json) return inline(value, style);
  return indented(JSON.stringify(value, undefined, pad.includes('\t') ? '\t' : style.indent), pad, style);
}

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
}

/** The offset of the line break, or of the end of the text. */
export function lineEnd(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : text[end - 1] === '\r' ? end - 1 : end;
}

/** The blanks before an offset, or undefined if its line has more than blanks before it. */
export function padBefore(text: string, at: number): string | undefined {
  const lead = text.slice(lineStart(text, at), at);
  return lead.trim() === '' ? lead : undefined;
}

export function startOf(entry: Node | Pair): number {
  return (isPair(entry) ? (entry.key as Node) : entry).range![0];
}

/** Where the entry's own text ends. The parser's ranges take in the line breaks and comments that follow. */
export function endOf(text: string, entry: Node | Pair): number {
  if (isPair(entry)) return endOf(text, (isNode(entry.value) ? entry.value : entry.key) as Node);
  if (isCollection(entry) && !entry.flow) return endOf(text, entry.items.at(-1) as Node | Pair);
  let end = entry.range![1];
  while (/\s/.test(text.charAt(end - 1))) end--;
  return end;
}

/** Where each comment starts. Only what comes before a `#` tells whether it starts one. */
export function commentOffsets(text: string): number[] {
  const offsets: number[] = [];
  let [at, previous] = [0, ''];
  for (const token of text.includes('#') ? new Lexer().lex(text) : []) {
    if (token.startsWith('#') && previous !== CST.SCALAR) offsets.push(at);
    // The lexer's own markers stand for no text.
    if (![CST.DOCUMENT, CST.FLOW_END, CST.SCALAR].includes(token)) at += token.length;
    previous = token;
  }
  return offsets;
}

/** The comments that start in a range. */
export function commentsIn(text: string, from = 0, to = text.length): string[] {
  if (!text.slice(from, to).includes('#')) return [];
  return commentOffsets(text)
    .filter((at) => at >= from && at < to)
    .map((at) => text.slice(at, lineEnd(text, at)).trimEnd());
}

/** Replaces a range. The comments that it held move to lines of their own, above. */
export function replaceRange({ text, style: { eol } }: StyledText, from: number, to: number, by: string): string {
  const line = lineStart(text, from);
  const [pad] = /^ */.exec(text.slice(line, lineEnd(text, line)))!;
  const comments = commentsIn(text, from, to).map((comment) => pad + comment + eol);
  return text.slice(0, line) + comments.join('') + text.slice(line, from) + by + text.slice(to);
}
