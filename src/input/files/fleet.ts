// The entries of a fleet's folder, each of which is one cluster or the saved results of some.
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { SEVERITIES } from '../../check/findings.ts';
import { compareText } from '../../model/collections.ts';
import { FieldError, fields, list, oneOf, text } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { API_VERSION } from '../../prepare/prepare.ts';
import { textOf } from './bytes.ts';

const EXTENSION = /(\.(ya?ml|json|tar|tgz|gz|ini))+$/i;

export function fleetEntries(folder: string): { name: string; path: string }[] {
  const source = { file: folder, line: 0 };
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError('--fleet takes a folder with an entry for each cluster', source);
  const files = readdirSync(folder)
    .filter((file) => !/^\.|\.md$/i.test(file))
    .sort(compareText);
  if (files.length === 0) throw new InputError('the folder is empty', source);
  const nameOf = (file: string): string => file.replace(EXTENSION, '');
  const isShared = (file: string): boolean => files.some((other) => other !== file && nameOf(other) === nameOf(file));
  return files.map((file) => ({ name: isShared(file) ? file : nameOf(file), path: join(folder, file) }));
}

const lenient = { unknown: 'drop' } as const;
const present = (value: unknown): unknown => value;
const finding = fields(
  {
    rule: text,
    severity: oneOf(...SEVERITIES),
    message: text,
    remedy: text,
    nodes: list(text),
    object: fields({ kind: text, name: text }, lenient),
    source: fields({ file: text }, lenient),
  },
  { ...lenient, required: ['rule', 'severity', 'message', 'remedy', 'nodes', 'object', 'source'] },
);
const saved = fields(
  { apiVersion: oneOf(API_VERSION), findings: list(finding), kind: present },
  { ...lenient, required: ['apiVersion', 'findings'] },
);

/** The JSON that an earlier run wrote, if the file is that. */
export async function savedResult(path: string): Promise<unknown> {
  if (!path.endsWith('.json') || !statSync(path).isFile()) return undefined;
  const head = await readText(createReadStream(path, { end: 300 }));
  if (!/"kind":\s*"(Report|FleetReport|Simulation)"/.test(head.replaceAll('\0', ''))) return undefined;
  try {
    const value: unknown = JSON.parse(textOf(path));
    saved(value);
    return value;
  } catch (error) {
    const field = error instanceof FieldError ? error.path : [];
    throw new InputError(
      `the saved report is ${error instanceof FieldError ? `invalid: ${error.message}` : 'cut short or damaged'}`,
      { file: path, line: 0 },
      field,
    );
  }
}
