import type { Node } from '../../model/node.ts';
import { BETA_REGION, BETA_ZONE, REGION, ZONE } from '../../model/objects.ts';
import { labelOf } from '../../model/selector.ts';
import { claimsOf } from '../claims.ts';
import { STATIC } from '../declaration.ts';
import type { Context, FilterPlugin, Plugin } from '../framework.ts';

/** Each label of a volume, and the label of a node that may stand in for it. */
const KEYS = [
  [ZONE, ZONE],
  [REGION, REGION],
  [BETA_ZONE, ZONE],
  [BETA_REGION, REGION],
] as const;

function filter({ cluster }: Context): FilterPlugin {
  return (pod) => {
    if (pod.template.claims.length === 0) return undefined;
    const claims = claimsOf(cluster.storage, pod);
    if ('refusal' in claims) return claims;
    const needs = claims.bound.flatMap(({ metadata }) =>
      KEYS.flatMap(([key, fallback]) => {
        const values = labelOf(metadata.labels, key)?.split('__');
        return values ? [{ volume: metadata.name, key, fallback, values }] : [];
      }),
    );
    if (needs.length === 0) return undefined;
    const unmet = ({ labels }: Node): typeof needs =>
      KEYS.every(([key]) => labels[key] === undefined)
        ? []
        : needs.filter(({ key, fallback, values }) => !values.includes(labels[key] ?? labels[fallback] ?? ''));
    return {
      passes: (node) => unmet(cluster.nodes[node]!).length === 0,
      reject: (node) => ({
        reasons: ['node(s) had no available volume zone'],
        resolvable: false,
        details: () => unmet(node).map(({ volume, values }) => `the volume ${volume} is in ${values.join(' and ')}`),
      }),
    };
  };
}

export const volumeZone: Plugin = {
  name: 'VolumeZone',
  filter,
  tests: 'volume-reach',
  declares: { ...STATIC, reads: () => (node) => KEYS.map(([key]) => node.labels[key]) },
};
