import yaml from 'js-yaml';
import type { Baseline, KnownFinding } from '../../check/baseline.ts';
import { SEVERITIES } from '../../check/findings.ts';
import { FieldError, fields, isRecord, list, oneOf, text } from '../../model/decode.ts';
import type { ObjectRef } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { API_VERSION } from '../../prepare/prepare.ts';
import type { Undecided } from '../../verify/undecided.ts';
import { textOf } from './bytes.ts';

// Fields and rules that a later release adds must not make its reports unreadable.
const object = fields<Partial<ObjectRef>>(
  { kind: text, namespace: text, name: text },
  { required: ['kind', 'name'], unknown: 'drop' },
);
const finding = fields<Partial<KnownFinding> & { clusters?: string[] }>(
  {
    rule: text,
    severity: oneOf(...SEVERITIES),
    object: (value) => ({ namespace: '', ...object(value) }),
    nodes: list(text),
    clusters: list(text),
  },
  { required: ['rule', 'severity', 'object'], unknown: 'drop' },
);
const report = fields<Baseline>(
  {
    apiVersion: oneOf(API_VERSION),
    findings: list((value) => ({ nodes: [], ...finding(value) })),
    undecided: list(
      fields<Pick<Undecided, 'objects'>>(
        { objects: list((value) => ({ namespace: '', ...object(value) })) },
        { required: ['objects'], unknown: 'drop' },
      ),
    ),
  },
  { required: ['apiVersion', 'findings'], unknown: 'drop' },
);

/** Reads a Report that `check` wrote as JSON or YAML. */
export async function loadBaseline(file: string): Promise<Baseline> {
  const source = { file, line: 0 };
  const notReport = 'is not a Report; make a baseline with stowage check -o json';
  try {
    const value = yaml.load(textOf(file));
    if (!isRecord(value) || (value['kind'] !== 'Report' && value['kind'] !== 'FleetReport'))
      throw new FieldError(notReport);
    return report(value);
  } catch (error) {
    if (error instanceof FieldError) throw new InputError(error.message, source, error.path);
    // The parser's message quotes the file, which could be any file.
    throw error instanceof yaml.YAMLException ? new InputError(notReport, source) : error;
  }
}
