import yaml from 'js-yaml';
import { plainScalar } from '../../input/parse/yaml-scalars.ts';
import { toJson } from './data.ts';

/** js-yaml quotes a string that its schema would read as another type. This type matches all that kubectl would. */
const NOT_A_STRING = new yaml.Type('!kubectl', {
  kind: 'scalar',
  resolve: (text: string) => plainScalar(text) !== text,
});
const BIGINT = new yaml.Type('!bigint', {
  kind: 'scalar',
  resolve: () => false,
  predicate: (value: unknown) => typeof value === 'bigint',
  represent: (value: unknown) => String(value),
});
const schema = yaml.DEFAULT_SCHEMA.extend({ implicit: [NOT_A_STRING, BIGINT] });

/** A stream of manifests, as kubectl and Helm read it. */
export function manifestsYaml(objects: readonly unknown[]): string {
  return objects.map((object) => `---\n${yaml.dump(object, { schema, noRefs: true, lineWidth: -1 })}`).join('');
}

/** One JSON List. `JSON.stringify` cannot write a bigint, so each passes through it as a marked string. */
export function manifestsJson(items: readonly unknown[]): string {
  const mark = crypto.randomUUID();
  const marked = JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, (_key, value: unknown) =>
    typeof value === 'bigint' ? `${mark}${value}` : value,
  );
  return toJson(JSON.parse(marked)).replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}
