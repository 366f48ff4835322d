import type { Cluster } from '../../model/cluster.ts';
import { qualifiedName } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { Pod } from '../../model/pod.ts';
import { formatRequirement } from '../../model/selector.ts';
import type { VolumeObject } from '../../model/storage.ts';
import { allowedTerms, claimsOf, matchClaims, mayPinToNode, reaches, volumeTerms } from '../claims.ts';
import { readsLabels, readsNames, STATIC, volumeKeys } from '../declaration.ts';
import type { Constraint } from '../declaration.ts';
import type { Context, Filter, FilterPlugin, Plugin } from '../framework.ts';

function describe(volume: VolumeObject, node: Node): string {
  const terms = volumeTerms(volume, node) ?? [];
  const needs = terms.map(({ matchExpressions = [] }) => matchExpressions.map(formatRequirement).join(','));
  return `the volume ${volume.metadata.name} needs ${needs.join(' or ')}`;
}

function filter({ cluster }: Context): FilterPlugin {
  return (pod) => {
    if (pod.template.claims.length === 0) return undefined;
    const claims = claimsOf(cluster.storage, pod);
    if ('refusal' in claims) return claims;
    const faults = (node: Node): { reason: string; detail: string }[] => {
      const found = [];
      const away = claims.bound.find((volume) => !reaches(volume, node));
      if (away)
        found.push({
          reason: cluster.features.volumeAffinityReworded
            ? "node(s) didn't match PersistentVolume's node affinity"
            : 'node(s) had volume node affinity conflict',
          detail: describe(away, node),
        });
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

function constraints(pod: Pod, passes: Filter['passes'] | undefined, { storage }: Cluster): Constraint[] {
  if (!passes) return [];
  const claims = claimsOf(storage, pod);
  // Another pod may take the volume that a waiting claim counts on, or bind a shared claim somewhere else.
  return ['refusal' in claims || claims.waiting.length > 0 ? { kind: 'opaque' } : { kind: 'fixed', passes }];
}

function reads(cluster: Cluster): (node: Node) => unknown {
  const { storage } = cluster;
  if (mayPinToNode(storage)) return (node) => node.name;
  const terms = [
    ...[...storage.volumes.values()].flatMap(({ spec }) => spec?.nodeAffinity?.required?.nodeSelectorTerms ?? []),
    ...[...storage.classes.values()].flatMap(allowedTerms),
  ];
  const [labelsOf, nameOf] = [readsLabels(cluster), readsNames(terms)];
  return (node) => [labelsOf(node), nameOf(node), storage.driversOfNode.get(node.name)];
}

export const volumeBinding: Plugin = {
  name: 'VolumeBinding',
  filter,
  tests: 'volume-reach',
  declares: { ...STATIC, scope: 'cluster', holds: volumeKeys, watches: volumeKeys, constraints, reads },
};
