import { isRule } from '../../check/waivers.ts';
import type { Waiver } from '../../check/waivers.ts';
import { FieldError, fields, isRecord, list, text } from '../../model/decode.ts';
import { InputError } from '../../model/errors.ts';
import { parseYaml } from '../parse/yaml.ts';
import { textOf } from './bytes.ts';

const waivers = list(
  fields<Waiver>(
    { rule: text, object: fields({ kind: text, namespace: text, name: text }, { unknown: 'refuse' }), reason: text },
    {
      required: ['rule', 'object', 'reason'],
      unknown: 'refuse',
      check: ({ rule, reason }) => {
        if (!isRule(rule)) throw new FieldError('there is no such rule', 'rule');
        if (!reason.trim()) throw new FieldError('must say why', 'reason');
      },
    },
  ),
);

/** Reads a list of waivers, bare or under `waivers`. */
export async function loadWaivers(file: string): Promise<Waiver[]> {
  try {
    const value = parseYaml({ file, line: 1, text: textOf(file) });
    return waivers((isRecord(value) && 'waivers' in value ? value['waivers'] : value) ?? []);
  } catch (error) {
    throw error instanceof FieldError ? new InputError(error.message, { file, line: 0 }, error.path) : error;
  }
}
