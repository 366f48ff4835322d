// Finds pairs of Placements that contradict each other.
import { refKey } from '../model/document.ts';
import { sameValue } from '../model/patch.ts';
import { formatSelector, requirementsOf, selects } from '../model/selector.ts';
import { listOf } from '../model/words.ts';
import { onlyTolerates } from './daemon-sets.ts';
import type { PlacementPool } from './pool.ts';
import type { Target } from './target.ts';

export interface Conflict {
  pools: [PlacementPool, PlacementPool];
  message: string;
}

/** Whether some set of labels could match both selectors. */
function canOverlap(a: PlacementPool, b: PlacementPool): boolean {
  const all = [a, b].flatMap(({ selector }) => requirementsOf(selector ?? {}));
  return all.every(({ key }) => {
    const matchExpressions = all.filter((each) => each.key === key);
    const values = ['any other value', ...matchExpressions.flatMap((each) => each.values ?? [])];
    return [{}, ...values.map((value) => ({ [key]: value }))].some((labels) => selects({ matchExpressions }, labels));
  });
}

function sharedNodes(a: PlacementPool, b: PlacementPool): string[] {
  return a.nodes
    .filter(({ object }) => selects(b.selector, object.metadata.labels))
    .map(({ object }) => object.metadata.name);
}

function nodeConflict(a: PlacementPool, b: PlacementPool): string | undefined {
  if (!a.spec.exclusive || !b.spec.exclusive) return undefined;
  const nodes = sharedNodes(a, b);
  if (nodes.length === 0 && !sameValue(a.selector, b.selector)) return undefined;
  const where = listOf(nodes) || `the nodes with ${formatSelector(a.selector)}`;
  return `both claim ${where} as exclusive. To share a pool, keep exclusive on only one of them`;
}

function workloadConflict(a: PlacementPool, b: PlacementPool, { ref }: Target): string | undefined {
  const [first, second] = [a.spec.replicas, b.spec.replicas];
  if (first !== undefined && second !== undefined && first !== second) {
    return `they set the replicas of ${refKey(ref)} to ${first} and to ${second}`;
  }
  if (a.mode !== 'Require' || b.mode !== 'Require') return undefined;
  const disjoint =
    a.selector && b.selector && a.nodes.length > 0 && b.nodes.length > 0 && sharedNodes(a, b).length === 0;
  if (!disjoint && canOverlap(a, b)) return undefined;
  const [here, there] = [a, b].map(({ selector }) => formatSelector(selector));
  return `they require ${refKey(ref)} on ${here} and on ${there}, and no node has both`;
}

export function conflictsAmong(selected: Map<PlacementPool, Set<Target>>): Conflict[] {
  const entries = [...selected];
  return entries.flatMap(([a, own], at) =>
    entries.slice(at + 1).flatMap(([b, others]): Conflict[] => {
      const shared = [...own].find(
        (target) => others.has(target) && !onlyTolerates(target, a) && !onlyTolerates(target, b),
      );
      const reason = nodeConflict(a, b) ?? (shared && workloadConflict(a, b, shared));
      if (!reason) return [];
      return [{ pools: [a, b], message: `Placements ${a.name} and ${b.name} contradict each other: ${reason}` }];
    }),
  );
}
