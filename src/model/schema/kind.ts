import { fields } from '../decode.ts';
import type { Decoder, FieldsOptions } from '../decode.ts';
import type { KubeObject } from '../objects.ts';
import { metadata } from './metadata.ts';

/** A kind that Stowage reads. Objects of any other kind are ignored. */
export interface Kind {
  kind: string;
  /** Empty for the core group. */
  group: string;
  /** The name of its list in the API, such as `deployments`. */
  plural: string;
  namespaced: boolean;
  /** Gives the fields that are read, without `apiVersion` and `kind`. */
  decode: Decoder<KubeObject>;
}

/** `name` is `Kind` or `Kind.group`. */
export function defineKind(
  name: string,
  scope: 'Namespaced' | 'Cluster',
  shape: Record<string, Decoder>,
  options: FieldsOptions<KubeObject> = {},
): Kind {
  const [kind = '', ...group] = name.split('.');
  const plural = kind
    .toLowerCase()
    .replace(/(s|x)$/, '$1e')
    .replace(/([^aeiou])y$/, '$1ie');
  return {
    kind,
    group: group.join('.'),
    plural: `${plural}s`,
    namespaced: scope === 'Namespaced',
    decode: fields<KubeObject>(
      { metadata, ...shape },
      { ...options, ignored: ['apiVersion', 'kind', ...(options.ignored ?? [])] },
    ),
  };
}
