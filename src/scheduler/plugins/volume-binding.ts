import { qualifiedName } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { formatRequirement } from '../../model/selector.ts';
import type { VolumeObject } from '../../model/storage.ts';
import { claimsOf, matchClaims, reaches } from '../claims.ts';
import type { Context, FilterPlugin } from '../framework.ts';

function describe({ metadata, spec }: VolumeObject): string {
  const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  const needs = terms.map(({ matchExpressions = [] }) => matchExpressions.map(formatRequirement).join(','));
  return `the volume ${metadata.name} needs ${needs.join(' or ')}`;
}

export function volumeBinding({ cluster }: Context): FilterPlugin {
  return (pod) => {
    if (pod.template.claims.length === 0) return undefined;
    const claims = claimsOf(cluster.storage, pod);
    if ('refusal' in claims) return claims;
    const faults = (node: Node): { reason: string; detail: string }[] => {
      const found = [];
      const away = claims.bound.find((volume) => !reaches(volume, node));
      if (away) found.push({ reason: "node(s) didn't match PersistentVolume's node affinity", detail: describe(away) });
      const match = matchClaims(cluster.storage, claims.waiting, node);
      if ('reason' in match) {
        found.push({
          reason: match.reason,
          detail: `no volume can be had here for the claim ${qualifiedName(match.claim.metadata)}`,
        });
      }
      return found;
    };
    return {
      plugin: 'VolumeBinding',
      passes: (node) => faults(cluster.nodes[node]!).length === 0,
      reject: (node) => {
        const found = faults(node);
        return {
          reasons: found.map(({ reason }) => reason),
          resolvable: false,
          details: () => found.map(({ detail }) => detail),
        };
      },
    };
  };
}
