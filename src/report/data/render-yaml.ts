import yaml from 'js-yaml';
import { plainScalar } from '../../input/parse/yaml-scalars.ts';

/** js-yaml quotes a string that its schema would read as another type. This type matches all that kubectl would. */
const NOT_A_STRING = new yaml.Type('!kubectl', {
  kind: 'scalar',
  resolve: (text: string) => plainScalar(text) !== text,
});
const schema = yaml.DEFAULT_SCHEMA.extend({ implicit: [NOT_A_STRING] });

/** A stream of manifests, as kubectl and Helm read it. */
export function manifestsYaml(objects: readonly unknown[]): string {
  return objects.map((object) => `---\n${yaml.dump(object, { schema, noRefs: true, lineWidth: -1 })}`).join('');
}
